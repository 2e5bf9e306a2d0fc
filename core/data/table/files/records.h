// A table's rows as they come out of a file, before anything is known about them.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/data/table/values/cells.h"

namespace espalier {

constexpr size_t kMostColumns = 100'000;
/// Enough to judge a file by.
constexpr size_t kFirstRecords = 200;

using Cells = std::span<const std::string_view>;
/// Is given each record but blank lines, with any blanks around its cells, and the line where it begins. It
/// returns whether to go on.
using TakeRecord = std::function<bool(Cells cells, int line)>;

struct Record {
    std::vector<std::string> cells;
    int line = 0;

    size_t filledCells() const { return cells.size() - std::ranges::count(cells, ""); }
};

inline TakeRecord keepingFirst(std::vector<Record>& records) {
    return [&records](Cells cells, int line) {
        Record record{.line = line};
        for (const std::string_view cell : cells) record.cells.emplace_back(trimmed(cell));
        if (record.filledCells() > 0) records.push_back(std::move(record));
        return records.size() < kFirstRecords;
    };
}

/// The number of cells that most records have.
size_t usualWidth(const std::vector<Record>& records);

}  // namespace espalier
