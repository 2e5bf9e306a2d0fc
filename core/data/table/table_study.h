// Decides what a whole table means: its targets, its inputs, and which rows belong together.
#pragma once

#include "core/data/table/series/series.h"
#include "core/data/table/targets.h"

namespace espalier {

struct TableStudy {
    std::vector<StudiedColumn> columns;
    /// Places among the columns.
    std::vector<size_t> targets;
    std::vector<std::string> idColumns;
    /// If the rows are in the order of time. Any may be empty.
    std::string series, time, clock;
    Spacing spacing;
    int64_t window = 0;
    bool ordered = false;
    std::optional<Forecasting> forecasting;
    Study result;
};

/// Problems that are errors are in the result's summary; it throws none of them.
TableStudy studyTable(const Table& table, const Reading& reading);

}  // namespace espalier
