// The sheets of an .xlsx file, as records of text. Dates become ISO dates, and formulas their stored results.
#pragma once

#include "core/data/table/records.h"
#include "core/data/zip_archive.h"
#include "core/steps/text_column.h"

namespace espalier {

/// Columns count from 0 and rows from 1.
struct CellRange {
    int left, top, right, bottom;
};

class Workbook {
public:
    explicit Workbook(const Path& path);

    std::vector<std::string> sheetNames() const;
    /// The first visible sheet that looks like a table, and not like a page of notes.
    std::string likeliestSheet() const;

    /// All of one width.
    std::vector<Record> firstRecords(const std::string& sheet) const;
    /// A record ends at its last filled cell. Returns the merged cells.
    std::vector<CellRange> forEachRecord(const std::string& sheet, const TakeRecord& take,
                                         const OnProgress& onProgress = {}) const;

private:
    class SheetReader;
    struct Sheet {
        std::string name, part;
        bool hidden;
    };

    void readSharedStrings(const std::string& part);
    void readStyles(const std::string& part);

    ZipArchive archive_;
    std::vector<Sheet> sheets_;
    TextColumn sharedStrings_;
    /// By style.
    std::vector<bool> showsDate_;
    bool from1904_ = false;
};

}  // namespace espalier
