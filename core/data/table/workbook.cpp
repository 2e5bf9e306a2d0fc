#include "core/data/table/workbook.h"

#include <QDir>
#include <QRegularExpression>
#include <QXmlStreamReader>
#include <cmath>

#include "core/data/table/dates.h"
#include "core/data/table/table.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

constexpr int kDeepestNesting = 64;
constexpr size_t kLongestToken = size_t{16} << 20;
constexpr int kSheetColumns = 16'384, kSheetRows = 1'048'576;

using Xml = QXmlStreamReader;

/// Calls `take` for each token until it returns false.
void forEachToken(const ZipArchive& archive, const std::string& part, const std::function<bool(Xml&)>& take,
                  const OnProgress& onProgress = {}) {
    const ReadBytes read = archive.open(part);
    const uint64_t size = archive.entries().at(part);
    if (size > kMostUnpackedBytes)
        throw Error("it unpacks to more than the limit of {} MB.", kMostUnpackedBytes >> 20);
    Xml xml;
    size_t done = 0;
    size_t sinceTag = 0;
    for (int depth = 0;;) {
        const Xml::TokenType token = xml.readNext();
        if (xml.error() == Xml::PrematureEndOfDocumentError && sinceTag < kLongestToken) {
            QByteArray piece(1 << 16, Qt::Uninitialized);
            piece.resize(static_cast<qsizetype>(read(piece.data(), piece.size())));
            done += piece.size();
            sinceTag += piece.size();
            if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(size + 1));
            xml.addData(piece);
            if (!piece.isEmpty()) continue;
        }
        // A document type could define entities that swell without end.
        if (xml.hasError() || token == Xml::DTD)
            throw Error("its part {} is damaged. Save the workbook again.", inQuotes(part));
        if (token == Xml::StartElement && ++depth > kDeepestNesting)
            throw Error("its part {} is nested deeper than the limit of {}.", inQuotes(part),
                        kDeepestNesting);
        if (token == Xml::StartElement || token == Xml::EndElement) sinceTag = 0;
        if (!take(xml) || (token == Xml::EndElement && --depth == 0)) break;
    }
}

bool starts(const Xml& xml, QStringView name) { return xml.isStartElement() && xml.name() == name; }
bool ends(const Xml& xml, QStringView name) { return xml.isEndElement() && xml.name() == name; }

/// In whichever namespace.
QString attribute(const Xml& xml, QStringView name) {
    for (const QXmlStreamAttribute& given : xml.attributes()) {
        if (given.name() == name) return given.value().toString();
    }
    return {};
}

/// Gathers the text of a value or of a string's runs, but not a formula or a phonetic reading.
class TextGatherer {
public:
    void see(const Xml& xml) {
        if (xml.isCharacters() && inText_ && !phonetic_) text_ += xml.text();
        if (!xml.isStartElement() && !xml.isEndElement()) return;
        if (xml.name() == u"t" || xml.name() == u"v") inText_ = xml.isStartElement();
        if (xml.name() == u"rPh") phonetic_ = xml.isStartElement();
    }
    QString take() { return std::exchange(text_, {}).trimmed(); }

private:
    QString text_;
    bool inText_ = false, phonetic_ = false;
};

bool isBuiltInDateFormat(int format) {
    return (format >= 14 && format <= 17) || format == 22 || (format >= 27 && format <= 31) || format == 36 ||
           (format >= 50 && format <= 58);
}

/// A time with no day stays a number: its share of a day.
bool isDateFormat(QString code) {
    static const QRegularExpression kLiterals(R"("[^"]*"|\[[^\]]*\]|[\\_*].)");
    static const QRegularExpression kDayOrYear("[dy]|mmm", QRegularExpression::CaseInsensitiveOption);
    return code.remove(kLiterals).contains(kDayOrYear);
}

/// The column from 0 and the row from 1.
std::pair<int, int> placeOf(QStringView reference) {
    int column = 0;
    for (; !reference.isEmpty() && reference[0] >= u'A' && reference[0] <= u'Z' && column <= kSheetColumns;
         reference = reference.mid(1))
        column = column * 26 + (reference[0].unicode() - u'A' + 1);
    return {column - 1, reference.toInt()};
}

[[noreturn]] void throwMisplaced() {
    throw Error("a cell lies out of order or outside the sheet. Save the workbook again.");
}

}  // namespace

class Workbook::SheetReader {
public:
    SheetReader(const Workbook& book, const TakeRecord& take) : book_(book), take_(take) {}

    bool operator()(const Xml& xml) {
        text_.see(xml);
        if (starts(xml, u"row")) {
            const int stated = attribute(xml, u"r").toInt();
            if (stated < 0 || stated > kSheetRows || (stated > 0 && stated <= row_) || row_ == kSheetRows)
                throwMisplaced();
            row_ = stated > 0 ? stated : row_ + 1;
            column_ = -1;
            cells_.clear();
        } else if (starts(xml, u"c")) {
            beginCell(xml);
        } else if (starts(xml, u"f")) {
            hasFormula_ = true;
        } else if (ends(xml, u"c")) {
            endCell();
        } else if (ends(xml, u"row") && !cells_.empty()) {
            return take_(std::vector<std::string_view>(cells_.begin(), cells_.end()), row_);
        } else if (starts(xml, u"mergeCell")) {
            const QStringList corners = attribute(xml, u"ref").split(':');
            const auto [left, top] = placeOf(corners.front());
            const auto [right, bottom] = placeOf(corners.back());
            merged.push_back({left, top, right, bottom});
        }
        return true;
    }

    std::vector<CellRange> merged;

private:
    void beginCell(const Xml& xml) {
        const QString reference = attribute(xml, u"r");
        const int column = reference.isEmpty() ? column_ + 1 : placeOf(reference).first;
        if (column <= column_ || column >= kSheetColumns) throwMisplaced();
        column_ = column;
        type_ = attribute(xml, u"t");
        style_ = attribute(xml, u"s").toUInt();
        hasFormula_ = false;
        text_.take();
    }

    void endCell() {
        const QString value = text_.take();
        if (column_ < 0) throwMisplaced();
        if (value.isEmpty() && hasFormula_ && type_ != u"str") {
            throw Error("cell {} has a formula but no result. Open the workbook in a spreadsheet program, "
                        "and save it.",
                        cellReference(column_, row_));
        }
        std::string text = value.isEmpty() ? std::string() : textOf(value);
        if (text.empty()) return;
        cells_.resize(column_);
        cells_.push_back(std::move(text));
    }

    std::string textOf(const QString& value) const {
        bool isNumber = false;
        const double number = value.toDouble(&isNumber);
        if (type_ == u"s") {
            const bool isThere = number >= 0 && number < static_cast<double>(book_.sharedStrings_.size());
            if (!isNumber || !isThere)
                throw Error("cell {} points to text that is not there. Save the workbook again.",
                            cellReference(column_, row_));
            return std::string(book_.sharedStrings_[static_cast<size_t>(number)]);
        }
        if (type_ == u"b") return value == u"0" ? "FALSE" : "TRUE";
        if (!isNumber || !(type_.isEmpty() || type_ == u"n")) return value.toStdString();
        constexpr double kLastDay = 2'958'465;
        const bool isDay = number >= 0 && number <= kLastDay;
        if (style_ >= book_.showsDate_.size() || !book_.showsDate_[style_] || !isDay)
            return fmt::format("{}", number);  // Excel writes 0.1 as 0.10000000000000001.
        // The count from 1900 includes a 29 February that never was.
        return dateText(number - (book_.from1904_ ? 24'107 : number < 60 ? 25'568 : 25'569));
    }

    const Workbook& book_;
    const TakeRecord& take_;
    TextGatherer text_;
    std::vector<std::string> cells_;
    int row_ = 0, column_ = -1;
    QString type_;
    size_t style_ = 0;
    bool hasFormula_ = false;
};

Workbook::Workbook(const Path& path) : archive_(path) {
    if (!archive_.entries().contains("xl/workbook.xml"))
        throw Error("it is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.");
    std::map<QString, std::string> worksheets;
    std::string strings;
    std::string styles;
    forEachToken(archive_, "xl/_rels/workbook.xml.rels", [&](const Xml& xml) {
        if (!starts(xml, u"Relationship")) return true;
        const QString target = attribute(xml, u"Target");
        const std::string part =
            QDir::cleanPath(target.startsWith('/') ? target.mid(1) : "xl/" + target).toStdString();
        const QString type = attribute(xml, u"Type");
        if (type.endsWith(u"/worksheet")) worksheets[attribute(xml, u"Id")] = part;
        if (type.endsWith(u"/sharedStrings")) strings = part;
        if (type.endsWith(u"/styles")) styles = part;
        return true;
    });
    if (archive_.entries().contains(strings)) readSharedStrings(strings);
    if (archive_.entries().contains(styles)) readStyles(styles);
    forEachToken(archive_, "xl/workbook.xml", [&](const Xml& xml) {
        if (starts(xml, u"workbookPr"))
            from1904_ |= QStringList{"1", "true"}.contains(attribute(xml, u"date1904"));
        if (!starts(xml, u"sheet")) return true;
        if (const auto sheet = worksheets.extract(attribute(xml, u"id"))) {
            sheets_.push_back({attribute(xml, u"name").toStdString(), sheet.mapped(),
                               attribute(xml, u"state").endsWith(u"hidden", Qt::CaseInsensitive)});
        }
        return true;
    });
    if (sheets_.empty()) throw Error("it has no sheet of cells.");
}

void Workbook::readSharedStrings(const std::string& part) {
    TextGatherer text;
    forEachToken(archive_, part, [&](const Xml& xml) {
        text.see(xml);
        if (ends(xml, u"si")) sharedStrings_.append(text.take().toStdString());
        return true;
    });
}

void Workbook::readStyles(const std::string& part) {
    std::map<int, bool> ownFormats;
    bool ofCells = false;
    forEachToken(archive_, part, [&](const Xml& xml) {
        if (starts(xml, u"numFmt"))
            ownFormats[attribute(xml, u"numFmtId").toInt()] =
                isDateFormat(attribute(xml, u"formatCode").left(255));
        if (starts(xml, u"cellXfs")) ofCells = true;
        if (ofCells && starts(xml, u"xf")) {
            const int format = attribute(xml, u"numFmtId").toInt();
            showsDate_.push_back(ownFormats.contains(format) ? ownFormats[format]
                                                             : isBuiltInDateFormat(format));
        }
        return !ends(xml, u"cellXfs");
    });
}

std::vector<std::string> Workbook::sheetNames() const {
    std::vector<std::string> names;
    names.reserve(sheets_.size());
    for (const Sheet& sheet : sheets_) names.push_back(sheet.name);
    return names;
}

std::string Workbook::likeliestSheet() const {
    constexpr std::ptrdiff_t kFewestRows = 10;
    for (const Sheet& sheet : sheets_) {
        const auto isRow = [](const Record& record) { return record.filledCells() > 1; };
        if (!sheet.hidden && std::ranges::count_if(firstRecords(sheet.name), isRow) >= kFewestRows)
            return sheet.name;
    }
    return sheets_.front().name;
}

std::vector<Record> Workbook::firstRecords(const std::string& sheet) const {
    std::vector<Record> records;
    forEachRecord(sheet, keepingFirst(records));
    size_t width = 0;
    for (const Record& record : records) width = std::max(width, record.cells.size());
    for (Record& record : records) record.cells.resize(width);
    return records;
}

std::vector<CellRange> Workbook::forEachRecord(const std::string& sheet, const TakeRecord& take,
                                               const OnProgress& onProgress) const {
    SheetReader reader(*this, take);
    forEachToken(archive_, std::ranges::find(sheets_, sheet, &Sheet::name)->part, std::ref(reader),
                 onProgress);
    return reader.merged;
}

}  // namespace espalier
