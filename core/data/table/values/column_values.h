// Reads a column's cells as numbers, as dates or as categories.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/moments.h"
#include "core/data/table/table.h"
#include "core/data/table/values/raw_values.h"

namespace espalier {

/// Numbers, or dates as days since 1970. It refers to its column.
struct NumberValues {
    const Column* column = nullptr;
    DecimalMark mark = DecimalMark::Point;
    bool dates = false;
    std::vector<double> ofWords;
    /// Rows that hold something other than a value or a mark for "missing".
    Rows strays;
    /// A row such as "1,234" or "1/2/2024", if nothing says how to read it.
    std::optional<int32_t> ambiguous;
    /// For dates whose order mattered: the setting that was found.
    std::string order;
    MissingCells missing;

    /// NaN where there is no value.
    double operator[](int32_t row) const {
        const double value = asWritten(row);
        return std::ranges::find(missing.codes, value) == missing.codes.end() ? value : std::nan("");
    }
    /// Calls `visit(row, value)` for each of the rows. It is quicker than asking for them one by one.
    template <class Visit>
    void forEach(std::span<const int32_t> rows, Visit visit) const {
        if (!dates && missing.codes.empty() && column->isAllNumbers(mark)) {
            for (const int32_t row : rows) visit(row, column->valueAt(row));
        } else {
            for (const int32_t row : rows) visit(row, (*this)[row]);
        }
    }
    /// The same, but a code for "missing" is a number like any other.
    double asWritten(int32_t row) const {
        const Column::Cell cell = (*column)[row];
        if (cell.isWord()) return ofWords[cell.word()];
        if (dates) return std::nan("");
        return cell.readsAs(mark) ? cell.value : parseNumber(column->text(row), mark).value_or(std::nan(""));
    }
};

class NumberReader {
public:
    /// It refers to the table and the spec. `isOwn` is false for another file than the one that the settings
    /// were chosen for.
    NumberReader(const Table& table, const DataSpec& spec, bool isOwn);

    /// As the project's settings have it.
    MissingCells missingIn(const Column& column) const;
    NumberValues read(const Column& column, const Rows& rows, MissingCells missing) const;
    NumberValues readDates(const Column& column, const Rows& rows, MissingCells missing) const;
    /// As a model's column was read in training.
    NumberValues read(const Column& column, const Rows& rows, const ColumnSchema& known) const {
        return known.date ? readDates(column, rows, known.missing) : read(column, rows, known.missing);
    }
    /// Names the first cell that is stray or ambiguous, with the way out; empty if there is none.
    std::string complaint(const NumberValues& numbers) const;

    /// Whether a number may turn out to stand for "missing". In arrays, it never does.
    bool findsCodes() const { return table_.naming != Table::Naming::Index; }
    /// What the table's unambiguous cells use, if they agree.
    std::optional<DecimalMark> usualMark() const { return usual_; }

private:
    const Table& table_;
    const DataSpec& spec_;
    std::optional<DecimalMark> chosen_, usual_;
    std::string dateOrder_;
};

/// By a few of its words, which is quick.
bool mayHoldDates(const Column& column);

[[noreturn]] void throwTooLarge(const Table& table, const Column& column, int32_t row);

/// A row's value less `origin`, in double precision, as a float.
inline float centred(const Table& table, const NumberValues& values, int32_t row, double origin,
                     double unit = 1) {
    constexpr double kLargest = 1e37;
    const double value = (values[row] - origin) / unit;
    if (std::abs(value) > kLargest) throwTooLarge(table, *values.column, row);
    return static_cast<float>(value);
}

/// In order, less the NaNs.
std::vector<double> sortedValues(const NumberValues& values, const Rows& rows);

struct CategoryValues {
    /// In natural order, each in its commonest spelling.
    std::vector<std::string> names;
    /// By row of the table; kNoCategory where it is missing.
    std::vector<int32_t> codes;
    /// Two spellings that were taken as one, if any were.
    std::vector<std::string> merged;
    /// Those that are not among the names.
    std::vector<std::string> spellings;
    MissingCells missing;
    /// The keys of the merges that applied.
    std::set<std::string> mergesUsed;
};

/// A label that is a key of `merges` counts as its value. One of the `known` is never missing.
CategoryValues readCategories(const Column& column, const Rows& rows, const MissingCells& missing = {},
                              const std::map<std::string, std::string>& merges = {}, const Names& known = {});

struct CategoryCodes {
    std::vector<int32_t> codes;
    /// Rows whose category is not among the known.
    Rows unknown;
};

/// Gives categories the codes that they have in `known`.
CategoryCodes matchCategories(CategoryValues read, const Rows& rows, const std::vector<std::string>& known);

}  // namespace espalier
