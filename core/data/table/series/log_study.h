// Decides whether a table with the task anomaly is a log, whose samples are windows of its rows.
#pragma once

#include "core/data/table/series/time_study.h"

namespace espalier {

/// A column of numbers such as "time" or "t", which only rises.
bool countsTime(const StudiedColumn& column, const Rows& rows);

/// As studyTime(), for the task anomaly. A window ends with the row that it scores.
std::optional<TimeAdvice> studyLog(const Table& table, const DataSpec& spec, const Rows& readable,
                                   std::optional<size_t> group, TableStudy& study);

}  // namespace espalier
