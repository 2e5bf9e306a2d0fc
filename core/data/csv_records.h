// Splits separated text into records with libcsv, and finds the separator.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace espalier {

struct Record {
    std::vector<std::string> cells;
    /// Where it begins, counted from 1.
    int line = 0;

    size_t filledCells() const;
};

/// Calls `take` for each record that holds anything, until it returns false.
/// A stray quote is an Error if `strict`, and otherwise text.
void forEachRecord(std::string_view text, char separator, bool strict,
                   const std::function<bool(Record&)>& take);

/// The first records; enough to judge a file by.
std::vector<Record> firstRecords(std::string_view text, char separator);
/// The number of cells that most records have.
size_t usualWidth(const std::vector<Record>& records);
char findSeparator(std::string_view text);

}  // namespace espalier
