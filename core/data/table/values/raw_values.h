// The one account of what a raw cell means to a model. Prediction reads by it, and exports are printed from
// it.
#pragma once

#include <map>
#include <unordered_map>

#include "core/project/project.h"
#include "core/project/schema.h"

namespace espalier {

bool isMissing(std::string_view cell, const MissingCells& missing);
/// In a column of numbers or dates, for a cell that is not one.
bool isMissingNumber(std::string_view cell, const MissingCells& missing);

/// Matches cells to a model's categories, whatever their letter case and blanks. Yes, true and 1 match each
/// other, and a code matches itself without its leading zeros.
class CategoryLookup {
public:
    explicit CategoryLookup(const Names& categories);

    /// kNoCategory if it is none of them.
    int32_t codeOf(std::string_view cell) const;

private:
    std::unordered_map<std::string, int32_t> byKey_;
    /// Of false and of true, if those are the categories.
    std::optional<std::array<int32_t, 2>> truths_;
};

/// For programs that compare text exactly: each spelling that the data had, and the usual others, with its
/// code.
std::map<std::string, int32_t> spellingsOf(const ColumnSchema& column);

}  // namespace espalier
