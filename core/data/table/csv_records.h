// Splits separated text into records, and finds the separator.
#pragma once

#include "core/data/table/records.h"
#include "core/data/text_reader.h"

namespace espalier {

struct Separator {
    /// As in the setting.
    const char* name;
    /// A space stands for any run of blanks.
    char letter;
};

Separator separatorNamed(std::string_view name);
Separator findSeparator(std::string_view text);

/// `nextLine` gives an empty line at the end. A stray quote is an Error if `strict`, and otherwise text.
void forEachRecord(const std::function<std::string_view()>& nextLine, char separator, bool strict,
                   const TakeRecord& take);
std::vector<Record> firstRecords(std::string_view text, char separator);

}  // namespace espalier
