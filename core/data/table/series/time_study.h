// Decides what time means for a table: whether it is split in order, and which rows can be forecast.
#pragma once

#include "core/data/table/table_study.h"

namespace espalier {

/// How to study the table anew.
struct TimeAdvice {
    int64_t window;
    std::optional<size_t> series;
};

/// Puts the study's rows in order, if they should be. `readable` also holds those with no target, and `group`
/// is the column that groups the split. It gives advice instead if it finds series that the study did not
/// expect.
std::optional<TimeAdvice> studyTime(const Table& table, const DataSpec& spec, const Rows& readable,
                                    std::optional<size_t> group, TableStudy& study);

/// Each throws if the order of the rows cannot be told.
void requireKnownOrder(const TableStudy& study);
void requireDates(const Table& table, const TimeOrder& order, const TableStudy& study);
/// Sorts the study's rows, and says so in a note that ends with `more`. `seriesColumn` may be empty.
void holdOutTheLatest(const TimeOrder& order, const std::string& seriesColumn, const std::string& more,
                      TableStudy& study);

}  // namespace espalier
