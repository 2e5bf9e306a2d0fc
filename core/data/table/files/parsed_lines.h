// Some lines of a table that have no quotes, parsed on all cores and kept column after column.
#pragma once

#include "core/data/table/column.h"
#include "core/data/table/files/records.h"

namespace espalier {

class ParsedLines {
public:
    /// False unless each line has `width` cells, and `isOrdinary`. One core does `meanwhile` first.
    bool parse(std::span<const std::string_view> lines, char separator, size_t width,
               const std::function<bool(Cells)>& isOrdinary, const std::function<void()>& meanwhile);
    /// The lines must still be there.
    void appendTo(std::vector<Column>& columns) const;

private:
    int64_t count_ = 0, stride_ = 0;
    std::vector<double> values_;
    std::vector<uint8_t> spellings_;
    /// Only those of words are set.
    std::vector<std::string_view> texts_;
};

}  // namespace espalier
