// Decides what a whole table means: its target, its inputs, and which rows belong together.
#pragma once

#include "core/data/column_study.h"
#include "core/data/source.h"

namespace espalier {

struct TableStudy {
    std::vector<StudiedColumn> columns;
    size_t target = 0;
    std::vector<std::string> idColumns;
    Study result;
};

/// All rows but any totals and notes at the end.
Rows rowsAboveFooter(const TextTable& table);

/// Problems that are errors are in the result's summary; it throws none of them.
TableStudy studyTable(const TextTable& table, const DataSpec& spec);

/// Finds columns by name: exactly if it can, and otherwise whatever their letter case.
class ColumnFinder {
public:
    explicit ColumnFinder(const TextTable& table);

    std::optional<size_t> find(const std::string& name) const;
    /// Throws an Error that suggests the nearest name.
    size_t require(const std::string& name) const;

private:
    std::vector<std::string> names_;
    std::map<std::string, size_t> exact_;
    std::multimap<std::string, size_t> folded_;
};

}  // namespace espalier
