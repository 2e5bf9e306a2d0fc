// Decides what one column of a table is: numbers, dates, categories, free text or an id.
#pragma once

#include "core/data/summary.h"
#include "core/data/table/values/column_values.h"
#include "core/tasks/task.h"

namespace espalier {

constexpr int64_t kMostCategories = 10'000;

struct StudiedColumn {
    ColumnSummary summary;
    /// Read for a column of numbers or dates.
    NumberValues numbers;
    /// Read for any other column.
    CategoryValues categories;
    int64_t present = 0;
    /// Of numbers that cannot be ids, it is counted only up to a few dozen.
    int64_t distinct = 0;
    double least = 0, most = 0;
    bool whole = true;
    /// What is wrong with its cells, if it looks like numbers or dates but is not quite.
    std::string complaint;
    /// Of a target: whether a window holds its earlier values.
    bool isPastAnInput = false;
    /// Of a target: the task of its head.
    const Task* task = nullptr;

    /// Of an input to a forecast: whether its values are known for the steps ahead.
    bool isKnownAhead = false;

    bool hasNumbers() const { return numbers.column != nullptr; }
    /// Whether the network reads its words.
    bool isText() const {
        return summary.kind == ColumnSummary::Kind::Text && summary.role == ColumnSummary::Role::Input;
    }
    bool isTimeOfDay() const { return numbers.dates && present > 0 && least >= 0 && most < 1; }
    const MissingCells& missing() const { return hasNumbers() ? numbers.missing : categories.missing; }
    /// NaN if it is missing. For a category, its code.
    double valueAt(int32_t row) const {
        if (hasNumbers()) return numbers[row] + 0.0;
        return categories.codes[row] < 0 ? std::nan("") : categories.codes[row];
    }
};

/// `kind` is the user's choice, or "auto".
StudiedColumn studyColumn(const Column& column, const Rows& rows, const NumberReader& reader,
                          std::string_view kind, const std::map<std::string, std::string>& merges = {});

bool namedLikeId(std::string_view name);
/// 0, 1, 2, ... or 1, 2, 3, ... in some order, each once, perhaps with a few left out.
bool holdsRowNumbers(const StudiedColumn& column);
/// Whether its numbers are names: by their leading zeros, or by the column's own name.
bool holdsPostalCodes(const StudiedColumn& column);
/// For the user, if it was found to have other marks of a missing value than the usual; else empty.
std::string remarkOnMissing(const StudiedColumn& column, const NumberReader& reader, const Column& cells);
/// Whether a column of numbers looks like codes for classes rather than amounts.
bool holdsClassCodes(const StudiedColumn& column);

}  // namespace espalier
