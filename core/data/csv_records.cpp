#include "core/data/csv_records.h"

#include <algorithm>
#include <map>

#include <csv.h>

#include "core/graph/error.h"

namespace espalier {
namespace {

constexpr size_t kMostColumns = 100'000;

class Parser {
public:
    Parser(char separator, bool strict) {
        csv_init(&parser_, strict ? CSV_STRICT | CSV_STRICT_FINI : 0);
        csv_set_delim(&parser_, separator);
        csv_set_blk_size(&parser_, size_t{1} << 20);
    }
    Parser(const Parser&) = delete;
    Parser& operator=(const Parser&) = delete;
    ~Parser() { csv_free(&parser_); }

    bool feed(std::string_view text) {
        return csv_parse(&parser_, text.data(), text.size(), addCell, endRecord, this) == text.size();
    }
    bool finish() { return csv_fini(&parser_, addCell, endRecord, this) == 0; }

    Record record;
    bool complete = false;

private:
    // Nothing may be thrown through the C library, so these only collect.
    static void addCell(void* data, size_t size, void* self) {
        std::vector<std::string>& cells = static_cast<Parser*>(self)->record.cells;
        if (cells.size() > kMostColumns) return;
        std::string_view cell(static_cast<const char*>(data), size);
        constexpr std::string_view kBlanks = " \t\r\n";
        cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(kBlanks)));
        cells.emplace_back(cell.substr(0, cell.find_last_not_of(kBlanks) + 1));
    }
    static void endRecord(int /*terminator*/, void* self) { static_cast<Parser*>(self)->complete = true; }

    csv_parser parser_{};
};

std::string_view takeLine(std::string_view& text) {
    const auto* end =
        std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; });
    const auto length = static_cast<size_t>(end - text.begin());
    const std::string_view line = text.substr(0, length + (text.substr(length).starts_with("\r\n") ? 2 : 1));
    text.remove_prefix(line.size());
    return line;
}

}  // namespace

size_t Record::filledCells() const {
    return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
}

void forEachRecord(std::string_view text, char separator, bool strict,
                   const std::function<bool(Record&)>& take) {
    Parser parser(separator, strict);
    Record& record = parser.record;
    for (int line = 1; !text.empty(); ++line) {
        const std::string_view piece = takeLine(text);
        if (record.line == 0 && piece.find_first_not_of(" \t\r\n") != std::string_view::npos)
            record.line = line;
        if (!parser.feed(piece) || (text.empty() && !parser.finish())) {
            throw Error(
                "line {} has a stray or unclosed quote. Remove it, or put its cell in quotes and double it.",
                record.line);
        }
        if (record.cells.size() > kMostColumns) {
            throw Error("line {} has more than the limit of {} cells.", record.line, kMostColumns);
        }
        if (!parser.complete) continue;
        if (record.filledCells() > 0 && !take(record)) return;
        record.cells.clear();
        record.line = 0;
        parser.complete = false;
    }
}

std::vector<Record> firstRecords(std::string_view text, char separator) {
    constexpr size_t kRecords = 200;
    constexpr size_t kBytes = size_t{4} << 20;
    std::vector<Record> records;
    forEachRecord(text.substr(0, kBytes), separator, false, [&](Record& record) {
        records.push_back(record);
        return records.size() < kRecords;
    });
    return records;
}

size_t usualWidth(const std::vector<Record>& records) {
    std::map<size_t, int, std::greater<>> counts;
    for (const Record& record : records) ++counts[record.cells.size()];
    return counts.empty()
               ? 0
               : std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

char findSeparator(std::string_view text) {
    char best = ',';
    std::ptrdiff_t mostAgreeing = 0;
    // The comma is last, so that it loses a tie: it may be a decimal mark.
    for (const char separator : {'\t', ';', '|', ','}) {
        const std::vector<Record> records = firstRecords(text, separator);
        const size_t width = usualWidth(records);
        const auto agreeing =
            std::ranges::count(records, width, [](const Record& record) { return record.cells.size(); });
        if (width > 1 && agreeing > mostAgreeing)
            std::tie(mostAgreeing, best) = std::pair{agreeing, separator};
    }
    return best;
}

}  // namespace espalier
