#include "core/data/table/files/workbook.h"

#include <QDir>
#include <QRegularExpression>
#include <QUrl>
#include <QXmlStreamReader>
#include <cmath>

#include "core/base/text.h"
#include "core/data/table/table.h"
#include "core/data/table/values/dates.h"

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

bool isSet(const Xml& xml, QStringView name) {
    return QStringList{"1", "true"}.contains(attribute(xml, name));
}

/// The names of parts are URIs, whose letter case does not count. Some writers use backslashes.
std::string plainPartName(const std::string& name) {
    const QString decoded = QUrl::fromPercentEncoding(QByteArray::fromStdString(name)).replace('\\', '/');
    return QDir::cleanPath('/' + decoded).toLower().toStdString();
}

/// What XML cannot hold is written as in _x000D_, and an underscore that would look like that as _x005F_.
QString unescaped(QString text) {
    static const QRegularExpression kEscape("_x([[:xdigit:]]{4})_");
    if (!text.contains(u"_x")) return text;
    QString plain;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& escape : kEscape.globalMatch(text)) {
        plain += QStringView(text).mid(done, escape.capturedStart() - done);
        plain += QChar(escape.capturedView(1).toUShort(nullptr, 16));
        done = escape.capturedEnd();
    }
    return plain += QStringView(text).mid(done);
}

bool isBuiltInDateFormat(int format) {
    return (format >= 14 && format <= 17) || format == 22 || (format >= 27 && format <= 31) || format == 36 ||
           (format >= 50 && format <= 58);
}

/// East Asian and Thai formats. 79 is a duration.
bool isBuiltInDateOrTimeFormat(int format) {
    return format == 34 || format == 35 || (format >= 71 && format <= 81 && format != 79);
}

/// A time with no day stays a number: its share of a day.
bool isDateFormat(QString code) {
    static const QRegularExpression kLiterals(R"("[^"]*"|\[[^\]]*\]|[\\_*].)");
    static const QRegularExpression kDayOrYear("[dy]|mmm", QRegularExpression::CaseInsensitiveOption);
    return code.remove(kLiterals).contains(kDayOrYear);
}

/// The column from 0 and the row from 1.
std::pair<int, int> indexOf(QStringView reference) {
    int column = 0;
    for (; !reference.isEmpty() && reference[0] >= u'A' && reference[0] <= u'Z' && column <= kSheetColumns;
         reference = reference.mid(1))
        column = column * 26 + (reference[0].unicode() - u'A' + 1);
    return {column - 1, reference.toInt()};
}

[[noreturn]] void throwMisplaced() {
    throw Error("a cell lies out of order or outside the sheet. Save the workbook again.");
}

[[noreturn]] void throwNoResult(int column, int row) {
    throw Error(
        "cell {} has a formula but no result. Open the workbook in a spreadsheet program, recalculate it "
        "(Ctrl+Shift+F9 in LibreOffice), and save it.",
        cellReference(column, row));
}

}  // namespace

/// Gathers the text of a string's runs or else of a value, but not a formula or a phonetic reading.
class TextGatherer {
public:
    void see(const Xml& xml) {
        if (xml.isCharacters() && inRun_ && !phonetic_) runs_ += xml.text();
        if (xml.isCharacters() && inValue_) value_ += xml.text();
        if (!xml.isStartElement() && !xml.isEndElement()) return;
        if (xml.name() == u"t") inRun_ = xml.isStartElement();
        if (xml.name() == u"v") inValue_ = xml.isStartElement();
        if (xml.name() == u"rPh") phonetic_ = xml.isStartElement();
    }
    QString take(bool asInVersion2 = false) {
        if (asInVersion2) return (std::exchange(value_, {}) + std::exchange(runs_, {})).trimmed();
        QString text = std::exchange(runs_.isEmpty() ? value_ : runs_, {});
        value_.clear();
        return unescaped(std::move(text)).trimmed();
    }

private:
    QString runs_, value_;
    bool inRun_ = false, inValue_ = false, phonetic_ = false;
};

class Workbook::SheetReader {
public:
    SheetReader(const Workbook& book, const TakeRow& take, bool needsResults)
        : book_(book), take_(take), needsResults_(needsResults), uncalculated_(book.uncalculated_) {}

    bool operator()(const Xml& xml) {
        text_.see(xml);
        if (starts(xml, u"row")) {
            const int stated = attribute(xml, u"r").toInt();
            if (stated < 0 || stated > kSheetRows || (stated > 0 && stated <= row_) || row_ == kSheetRows)
                throwMisplaced();
            row_ = stated > 0 ? stated : row_ + 1;
            column_ = -1;
            cells_.clear();
            areNumbers_.clear();
        } else if (starts(xml, u"c")) {
            beginCell(xml);
        } else if (starts(xml, u"f")) {
            hasFormula_ = true;
        } else if (starts(xml, u"v") || starts(xml, u"is")) {
            hasValue_ = true;
        } else if (starts(xml, u"sheetCalcPr")) {
            uncalculated_ |= isSet(xml, u"fullCalcOnLoad");
        } else if (ends(xml, u"c")) {
            endCell();
        } else if (ends(xml, u"row") && !cells_.empty()) {
            return take_(std::vector<std::string_view>(cells_.begin(), cells_.end()), row_, areNumbers_);
        } else if (starts(xml, u"mergeCell")) {
            const QStringList corners = attribute(xml, u"ref").split(':');
            const auto [left, top] = indexOf(corners.front());
            const auto [right, bottom] = indexOf(corners.back());
            merged.push_back({left, top, right, bottom});
        }
        return true;
    }

    /// A library that cannot calculate stores 0 or empty text for every formula. Its user may also have
    /// supplied the results, so a column counts only if none of its formulas has another.
    void refusePlaceholders() const {
        for (const auto& [column, formulas] : formulas_) {
            if (uncalculated_ && !formulas.haveResults) throwNoResult(column, formulas.firstRow);
        }
    }

    std::vector<CellRange> merged;

private:
    struct Formulas {
        int firstRow = 0;
        bool haveResults = false;
    };

    void beginCell(const Xml& xml) {
        const QString reference = attribute(xml, u"r");
        const int column = reference.isEmpty() ? column_ + 1 : indexOf(reference).first;
        if (column <= column_ || column >= kSheetColumns) throwMisplaced();
        column_ = column;
        type_ = attribute(xml, u"t");
        style_ = attribute(xml, u"s").toUInt();
        hasFormula_ = hasValue_ = false;
        text_.take();
    }

    void endCell() {
        QString value = text_.take(book_.asInVersion2_);
        if (column_ < 0) throwMisplaced();
        if (hasFormula_) {
            const bool isText = hasValue_ && (type_ == u"str" || type_ == u"inlineStr");
            if (value.isEmpty() && !isText) {
                if (needsResults_) throwNoResult(column_, row_);
                value = "0";
                type_.clear();
            }
            Formulas& formulas = formulas_.try_emplace(column_, Formulas{row_}).first->second;
            formulas.haveResults |=
                !value.isEmpty() && (type_ == u"b" || type_ == u"s" || (value != u"0" && value != u"0.0"));
        }
        std::string text = value.isEmpty() ? std::string() : textOf(value);
        if (text.empty()) return;
        cells_.resize(column_);
        cells_.push_back(std::move(text));
        areNumbers_.resize(column_);
        areNumbers_.push_back(type_.isEmpty() || type_ == u"n");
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
        if (type_ == u"b") return value == u"0" || value == u"false" ? "FALSE" : "TRUE";
        if (type_ == u"e")
            return book_.asInVersion2_ || isMissing(value.toStdString()) ? value.toStdString() : "#N/A";
        if (!isNumber || !(type_.isEmpty() || type_ == u"n")) return value.toStdString();
        constexpr double kLastDay = 2'958'465;
        const Shows shows = style_ < book_.shows_.size() ? book_.shows_[style_] : Shows::Number;
        const bool isDay = number >= (shows == Shows::Date ? 0 : 1) && number <= kLastDay;
        if (shows == Shows::Number || !isDay)
            return fmt::format("{}", number);  // Excel writes 0.1 as 0.10000000000000001.
        // The count from 1900 includes a 29 February that never was.
        return dateText(number - (book_.from1904_ ? 24'107 : number < 60 ? 25'568 : 25'569));
    }

    const Workbook& book_;
    const TakeRow& take_;
    bool needsResults_, uncalculated_;
    /// By column.
    std::map<int, Formulas> formulas_;
    TextGatherer text_;
    std::vector<std::string> cells_;
    std::vector<bool> areNumbers_;
    int row_ = 0, column_ = -1;
    QString type_;
    size_t style_ = 0;
    bool hasFormula_ = false, hasValue_ = false;
};

Workbook::Workbook(const Path& path, bool asInVersion2) : archive_(path), asInVersion2_(asInVersion2) {
    for (const auto& [name, size] : archive_.entries()) parts_.emplace(plainPartName(name), name);
    const std::string main = mainPart();
    std::map<std::string, std::string> worksheets;
    for (const auto& [id, type, target] : relationshipsOf(main)) {
        const std::string part = findPart(target);
        // A sheet that is not there is an error once it is read.
        if (type == "worksheet") worksheets[id] = part.empty() ? target : part;
        if (type == "sharedStrings" && !part.empty() && sharedStrings_.size() == 0) readSharedStrings(part);
        if (type == "styles" && !part.empty() && shows_.empty()) readStyles(part);
    }
    forEachToken(archive_, main, [&](const Xml& xml) {
        if (starts(xml, u"workbookPr")) from1904_ |= isSet(xml, u"date1904");
        if (starts(xml, u"calcPr"))
            uncalculated_ = isSet(xml, u"fullCalcOnLoad") ||
                            QStringList{"0", "false"}.contains(attribute(xml, u"calcOnSave"));
        if (!starts(xml, u"sheet")) return true;
        if (const auto sheet = worksheets.extract(attribute(xml, u"id").toStdString())) {
            sheets_.push_back({attribute(xml, u"name").toStdString(), sheet.mapped(),
                               attribute(xml, u"state").endsWith(u"hidden", Qt::CaseInsensitive)});
        }
        return true;
    });
    if (sheets_.empty()) throw Error("it has no sheet of cells.");
}

std::string Workbook::findPart(const std::string& name) const {
    const auto found = parts_.find(plainPartName(name));
    return found == parts_.end() ? std::string() : found->second;
}

std::vector<Workbook::Relationship> Workbook::relationshipsOf(const std::string& part) const {
    const Path source = part.empty() ? "/" : plainPartName(part);
    const std::string list = findPart(source.parent_path() / "_rels" / (source.filename() += ".rels"));
    std::vector<Relationship> all;
    if (list.empty()) return all;
    forEachToken(archive_, list, [&](const Xml& xml) {
        if (!starts(xml, u"Relationship")) return true;
        all.push_back({attribute(xml, u"Id").toStdString(),
                       attribute(xml, u"Type").section('/', -1).toStdString(),
                       source.parent_path() / attribute(xml, u"Target").replace('\\', '/').toStdString()});
        return true;
    });
    return all;
}

std::string Workbook::mainPart() const {
    const std::vector<Relationship> all = relationshipsOf({});
    const auto document = std::ranges::find(all, "officeDocument", &Relationship::type);
    std::string part = findPart(document == all.end() ? "xl/workbook.xml" : document->part);
    if (part.empty())
        throw Error("it is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.");
    return part;
}

void Workbook::readSharedStrings(const std::string& part) {
    TextGatherer text;
    forEachToken(archive_, part, [&](const Xml& xml) {
        text.see(xml);
        if (ends(xml, u"si")) sharedStrings_.append(text.take(asInVersion2_).toStdString());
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
            const bool own = ownFormats.contains(format);
            const bool date = own ? ownFormats[format] : isBuiltInDateFormat(format);
            shows_.push_back(date                                                          ? Shows::Date
                             : !own && !asInVersion2_ && isBuiltInDateOrTimeFormat(format) ? Shows::DateOrTime
                                                                                           : Shows::Number);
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
    // Failing that, the longest visible one: a series has a single column.
    const Sheet* longest = nullptr;
    size_t mostRows = 0;
    for (const Sheet& sheet : sheets_) {
        if (sheet.hidden) continue;
        const std::vector<Record> records = firstRecords(sheet.name);
        const auto isRow = [](const Record& record) { return record.filledCells() > 1; };
        if (std::ranges::count_if(records, isRow) >= kFewestRows) return sheet.name;
        if (records.size() <= mostRows) continue;
        longest = &sheet;
        mostRows = records.size();
    }
    if (longest != nullptr) return longest->name;
    if (std::ranges::any_of(sheets_, &Sheet::hidden))
        throw Error("no visible sheet has any cells. To read a hidden one of {}, name it in data.sheet.",
                    listed(sheetNames()));
    return sheets_.front().name;
}

std::vector<Record> Workbook::firstRecords(const std::string& sheet) const {
    std::vector<Record> records;
    const TakeRow keep = [take = keepingFirst(records)](Cells cells, int row, const std::vector<bool>&) {
        return take(cells, row);
    };
    forEachToken(archive_, std::ranges::find(sheets_, sheet, &Sheet::name)->part,
                 SheetReader(*this, keep, false));
    size_t width = 0;
    for (const Record& record : records) width = std::max(width, record.cells.size());
    for (Record& record : records) record.cells.resize(width);
    return records;
}

std::vector<CellRange> Workbook::forEachRow(const std::string& sheet, const TakeRow& take,
                                            const OnProgress& onProgress) const {
    SheetReader reader(*this, take, true);
    forEachToken(archive_, std::ranges::find(sheets_, sheet, &Sheet::name)->part, std::ref(reader),
                 onProgress);
    if (!asInVersion2_) reader.refusePlaceholders();
    return reader.merged;
}

}  // namespace espalier
