// Splits separated text into records, and finds the separator.
#pragma once

#include "core/data/io/text_reader.h"
#include "core/data/table/files/records.h"

namespace espalier {

struct Separator {
    /// As in the setting.
    const char* name;
    /// A space stands for any run of blanks.
    char letter;
};

Separator separatorNamed(std::string_view name);
Separator findSeparator(std::string_view text);

/// Is offered many lines with no quotes, and the number of the first. It takes all of them, or none, and may
/// give one core `meanwhile` to do.
using TakeLines = std::function<bool(std::span<const std::string_view> lines, int first,
                                     const std::function<void()>& meanwhile)>;

/// A quote that opens a cell and is never closed is an Error. Lines that `takeLines` refuses go to `take` one
/// by one.
void forEachRecord(TextReader& text, char separator, const TakeRecord& take, const TakeLines& takeLines);
/// A stray quote is text here.
std::vector<Record> firstRecords(std::string_view text, char separator);

}  // namespace espalier
