// Finds the table among a file's records: past any title, with or without a header, and with even rows.
#pragma once

#include "core/data/table/files/parsed_lines.h"
#include "core/data/table/files/records.h"
#include "core/data/table/table.h"

namespace espalier {

class TableBuilder {
public:
    struct Options {
        /// Every cell is kept as text.
        bool verbatim = false;
        /// As prediction needs, to give a row for each.
        bool keepsBlankRows = false;
        /// For the runs of earlier releases: any row that equals the header is dropped, and Orange's lines
        /// are rows.
        bool asInVersion2 = false;
    };

    /// `table` says where the cells come from. `header` is that setting. Throws if `first` is empty.
    TableBuilder(Table table, const std::vector<Record>& first, const Value& header, Options options);

    /// Takes every record, the first ones again.
    bool operator()(Cells raw, int line) { return takeRow(raw, line, {}); }
    /// The same for a sheet, which knows which of its cells are numbers.
    bool takeRow(Cells raw, int line, const std::vector<bool>& areNumbers);
    /// Takes lines with no quotes on all cores, if each is an ordinary row.
    bool takeLines(char separator, std::span<const std::string_view> lines, int first,
                   const std::function<void()>& meanwhile);
    Table finish();

    /// Of the header, or else of the first row.
    int firstLine() const { return firstLine_; }

private:
    void begin(Cells cells, int line);
    void addBlankRow(int line);
    [[noreturn]] void throwRagged(Cells cells, int line) const;

    Table table_;
    Options options_;
    bool hasHeader_ = true;
    /// Whether a row that equals the header may well be a sample, as 0,1 may.
    bool headerMayRecur_ = false;
    /// The last line that has been read, and the last that belongs to the header.
    int lastLine_ = 0, endOfHeader_ = 0;
    std::vector<std::string_view> cells_;
    /// Whether a header may lack a name for the first column, as R writes it.
    bool mayHaveRowNames_ = false;
    int firstLine_ = 0;
    size_t width_;
    std::vector<std::string> header_;
    ParsedLines parsed_;
};

}  // namespace espalier
