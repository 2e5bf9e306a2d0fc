// Decides what one column of a table is: numbers, categories, free text or an id.
#pragma once

#include "core/data/column_values.h"
#include "core/data/summary.h"

namespace espalier {

struct StudiedColumn {
    ColumnSummary summary;
    /// Read for a column of numbers.
    NumberValues numbers;
    /// Read for any other column.
    CategoryValues categories;
    int64_t present = 0;
    int64_t distinct = 0;
    /// What is wrong with its cells, if it looks like numbers but is not quite.
    std::string complaint;

    bool isNumber() const { return summary.kind == ColumnSummary::Kind::Number; }
    /// Equal for equal values, however they are spelt.
    uint64_t keyAt(int32_t row) const;
};

/// `kind` is the user's choice: "auto", "number" or "category".
StudiedColumn studyColumn(const TextColumn& column, const Rows& rows, const NumberReader& reader,
                          std::string_view kind);

bool namedLikeId(std::string_view name);
/// 0, 1, 2, ... or 1, 2, 3, ... in some order, each once, perhaps with a few left out.
bool holdsRowNumbers(const StudiedColumn& column);
/// Whether a column of numbers looks like codes for classes rather than amounts.
bool holdsClassCodes(const StudiedColumn& column);

}  // namespace espalier
