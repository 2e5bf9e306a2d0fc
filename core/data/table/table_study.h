// Decides what a whole table means: its targets, its inputs, and which rows belong together.
#pragma once

#include "core/data/table/targets.h"

namespace espalier {

struct TableStudy {
    std::vector<StudiedColumn> columns;
    /// Places among the columns.
    std::vector<size_t> targets;
    std::vector<std::string> idColumns;
    /// For windows: the columns that tell series apart and that order them. Either may be empty.
    std::string series, time;
    bool windowed = false, ordered = false;
    Study result;
};

/// All rows but any totals and notes at the end.
Rows rowsAboveFooter(const Table& table);

/// Problems that are errors are in the result's summary; it throws none of them.
TableStudy studyTable(const Table& table, const Reading& reading);

}  // namespace espalier
