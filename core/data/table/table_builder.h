// Finds the table among a file's records: past any title, with or without a header, and with even rows.
#pragma once

#include "core/data/table/records.h"
#include "core/data/table/table.h"

namespace espalier {

class TableBuilder {
public:
    /// `table` says where the cells come from. `header` is that setting. Throws if `first` is empty.
    TableBuilder(Table table, const std::vector<Record>& first, const Value& header, bool verbatim);

    /// Takes every record, the first ones again.
    bool operator()(Cells cells, int line);
    /// Takes lines with no quotes on all cores, if each is an ordinary row.
    bool takeLines(char separator, std::span<const std::string_view> lines, int first);
    Table finish();

    /// Of the header, or else of the first row.
    int firstLine() const { return firstLine_; }

private:
    void begin(Cells cells, int line);
    [[noreturn]] void throwRagged(Cells cells, int line) const;

    Table table_;
    bool verbatim_, hasHeader_ = true;
    /// Whether a header may lack a name for the first column, as R writes it.
    bool mayHaveRowNames_ = false;
    int firstLine_ = 0;
    size_t width_;
    std::vector<std::string> header_;
    /// For takeLines(), column after column.
    std::vector<Column::Cell> parsed_;
    std::vector<std::string_view> words_;
};

}  // namespace espalier
