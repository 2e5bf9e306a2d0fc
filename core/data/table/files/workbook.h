// The sheets of an .xlsx file, as records of text. Dates become ISO dates, and formulas their stored results.
#pragma once

#include "core/data/io/zip_archive.h"
#include "core/data/table/files/records.h"
#include "core/samples/text_column.h"

namespace espalier {

/// Columns count from 0 and rows from 1.
struct CellRange {
    int left, top, right, bottom;
};

/// As TakeRecord, and with which of the cells are stored as numbers.
using TakeRow = std::function<bool(Cells cells, int row, const std::vector<bool>& areNumbers)>;

class Workbook {
public:
    /// With `asInVersion2`, cells are misread as they were then, so that the runs of that time find their
    /// data.
    explicit Workbook(const Path& path, bool asInVersion2 = false);

    std::vector<std::string> sheetNames() const;
    /// The first visible sheet that looks like a table, and not like a page of notes.
    std::string likeliestSheet() const;

    /// All of one width. A formula with no result counts as 0 here, so that any sheet can be looked at.
    std::vector<Record> firstRecords(const std::string& sheet) const;
    /// A record ends at its last filled cell. Returns the merged cells.
    std::vector<CellRange> forEachRow(const std::string& sheet, const TakeRow& take,
                                      const OnProgress& onProgress = {}) const;

private:
    class SheetReader;
    struct Sheet {
        std::string name, part;
        bool hidden;
    };

    /// Some built-in formats show a date in one language, or for one value, and a time of day otherwise.
    enum class Shows : uint8_t { Number, Date, DateOrTime };
    struct Relationship {
        std::string id, type, part;
    };

    /// The archive's own spelling of a part's name; empty if it has no such part.
    std::string findPart(const std::string& name) const;
    /// Of the whole package, if `part` is empty.
    std::vector<Relationship> relationshipsOf(const std::string& part) const;
    std::string mainPart() const;
    void readSharedStrings(const std::string& part);
    void readStyles(const std::string& part);

    ZipArchive archive_;
    bool asInVersion2_;
    /// The archive's names, by their plain form.
    std::map<std::string, std::string> parts_;
    std::vector<Sheet> sheets_;
    TextColumn sharedStrings_;
    /// By style.
    std::vector<Shows> shows_;
    bool from1904_ = false;
    /// Whether its writer says that the formulas are still to be calculated.
    bool uncalculated_ = false;
};

}  // namespace espalier
