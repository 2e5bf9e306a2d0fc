// Reads a column of text as numbers or as categories.
#pragma once

#include "core/data/cells.h"
#include "core/data/text_table.h"
#include "core/steps/samples.h"

namespace espalier {

struct NumberValues {
    /// By row of the table; NaN where there is no number.
    std::vector<double> values;
    /// Rows that hold something other than a number or a mark for "missing".
    Rows strays;
    /// A row such as "1,234", if nothing in the file says which mark is the decimal one.
    std::optional<int32_t> ambiguous;
};

class NumberReader {
public:
    /// `choice` is the setting "decimal".
    NumberReader(const TextTable& table, std::string_view choice);

    NumberValues read(const TextColumn& column, const Rows& rows) const;
    /// Names the first cell that is stray or ambiguous, with the way out; empty if there is none.
    std::string complaint(const TextColumn& column, const NumberValues& numbers) const;

private:
    const TextTable& table_;
    std::optional<DecimalMark> chosen_;
    /// What the table's unambiguous cells use, if they agree.
    std::optional<DecimalMark> usual_;
};

struct Moments {
    double mean = 0;
    /// Exactly zero if all values are equal.
    double deviation = 0;
};

/// Over those of `rows` that are not NaN.
Moments momentsOf(const std::vector<double>& values, const Rows& rows);

struct CategoryValues {
    /// In natural order, each in its commonest spelling.
    std::vector<std::string> names;
    /// By row of the table; kNoCategory where it is missing.
    std::vector<int32_t> codes;
    /// Two spellings that were taken as one, if any were.
    std::vector<std::string> merged;
};

CategoryValues readCategories(const TextColumn& column, const Rows& rows);

}  // namespace espalier
