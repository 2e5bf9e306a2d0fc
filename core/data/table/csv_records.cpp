#include "core/data/table/csv_records.h"

#include <csv.h>

#include "core/data/table/cells.h"
#include "core/graph/error.h"

namespace espalier {
namespace {

// The comma comes late, so that it loses a tie: it may be a decimal mark.
constexpr std::array<Separator, 5> kSeparators{
    {{"tab", '\t'}, {"semicolon", ';'}, {"bar", '|'}, {"comma", ','}, {"space", ' '}}};

bool isBlank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

std::string_view trimmed(std::string_view cell) {
    while (!cell.empty() && isBlank(cell.front())) cell.remove_prefix(1);
    while (!cell.empty() && isBlank(cell.back())) cell.remove_suffix(1);
    return cell;
}

/// libcsv, for the records that have quotes.
class QuotedRecord {
public:
    QuotedRecord(char separator, bool strict) {
        csv_init(&parser_, strict ? CSV_STRICT | CSV_STRICT_FINI : 0);
        csv_set_delim(&parser_, separator);
        csv_set_blk_size(&parser_, size_t{1} << 20);
    }
    QuotedRecord(const QuotedRecord&) = delete;
    QuotedRecord& operator=(const QuotedRecord&) = delete;
    ~QuotedRecord() { csv_free(&parser_); }

    /// An empty piece is the end of the text.
    bool feed(std::string_view text) {
        if (text.empty()) return csv_fini(&parser_, addCell, endRecord, this) == 0;
        return csv_parse(&parser_, text.data(), text.size(), addCell, endRecord, this) == text.size();
    }

    std::vector<std::string> cells;
    bool complete = false;

private:
    // Nothing may be thrown through the C library, so these only collect.
    static void addCell(void* data, size_t size, void* self) {
        std::vector<std::string>& cells = static_cast<QuotedRecord*>(self)->cells;
        if (cells.size() <= kMostColumns) cells.emplace_back(trimmed({static_cast<const char*>(data), size}));
    }
    static void endRecord(int /*terminator*/, void* self) {
        static_cast<QuotedRecord*>(self)->complete = true;
    }

    csv_parser parser_{};
};

/// Each run of blanks outside quotes becomes one tab. NumPy puts a # before its header.
std::string_view withTabs(std::string_view line, std::string& result) {
    line = trimmed(line);
    if (line.starts_with("# ")) line = trimmed(line.substr(1));
    result.clear();
    bool quoted = false;
    for (const char letter : line) {
        quoted = quoted != (letter == '"');
        if (quoted || !isBlank(letter)) {
            result += letter;
        } else if (result.back() != '\t') {
            result += '\t';
        }
    }
    return result += '\n';
}

class RecordReader {
public:
    /// `nextLine` gives an empty line at the end.
    RecordReader(std::function<std::string_view()> nextLine, char separator, bool strict)
        : nextLine_(std::move(nextLine)),
          blanks_(separator == ' '),
          separator_(blanks_ ? '\t' : separator),
          quoted_(separator_, strict) {}

    /// Passes on one record, unless it is blank, and says whether to go on.
    bool next(const TakeRecord& take) {
        std::string_view text = nextLine_();
        if (text.empty()) return false;
        const int start = ++line;
        if (blanks_) text = withTabs(text, tabbed_);
        if (text.find('"') == std::string_view::npos) {
            splitLine(text, separator_, cells_);
        } else {
            readQuoted(text, start);
        }
        if (cells_.size() > kMostColumns)
            throw Error("line {} has more than the limit of {} cells.", start, kMostColumns);
        return std::ranges::all_of(cells_, &std::string_view::empty) || take(cells_, start);
    }

    /// The last that was read.
    int line = 0;

private:
    void readQuoted(std::string_view text, int start) {
        quoted_.cells.clear();
        for (quoted_.complete = false;; text = nextLine_(), ++line) {
            if (!quoted_.feed(text))
                throw Error("line {} has a stray or unclosed quote. Remove it, or put its cell in quotes and "
                            "double it.",
                            start);
            if (quoted_.complete || text.empty()) break;
        }
        cells_.assign(quoted_.cells.begin(), quoted_.cells.end());
    }

    std::function<std::string_view()> nextLine_;
    bool blanks_;
    char separator_;
    QuotedRecord quoted_;
    std::vector<std::string_view> cells_;
    std::string tabbed_;
};

struct Fit {
    std::ptrdiff_t agreeing = 0, numbers = 0;
};

Fit fitOf(std::string_view text, char separator) {
    const std::vector<Record> records = firstRecords(text, separator);
    const size_t width = usualWidth(records);
    Fit fit;
    for (const Record& record : records) {
        if (width < 2 || record.cells.size() != width) continue;
        ++fit.agreeing;
        fit.numbers += std::ranges::count_if(
            record.cells, [](const std::string& cell) { return !cell.ends_with(',') && anyNumber(cell); });
    }
    return fit;
}

}  // namespace

Separator separatorNamed(std::string_view name) {
    return *std::ranges::find(kSeparators, name, &Separator::name);
}

void splitLine(std::string_view line, char separator, std::vector<std::string_view>& cells) {
    cells.clear();
    for (size_t start = 0; start <= line.size() && cells.size() <= kMostColumns;) {
        const size_t end = std::min(line.find(separator, start), line.size());
        cells.push_back(trimmed(line.substr(start, end - start)));
        start = end + 1;
    }
}

void forEachRecord(TextReader& text, char separator, const TakeRecord& take, const TakeLines& takeLines) {
    RecordReader reader([&] { return text.nextLine(); }, separator, true);
    std::vector<std::string_view> lines;
    for (bool more = true; more;) {
        const std::string_view ahead = text.linesAhead();
        lines.clear();
        for (std::string_view rest = ahead; !rest.empty();) lines.push_back(takeLine(rest));
        const int last = reader.line + static_cast<int>(lines.size());
        if (!lines.empty() && separator != ' ' && ahead.find('"') == std::string_view::npos &&
            takeLines(lines, reader.line + 1)) {
            text.skip(ahead.size(), std::ssize(lines));
            reader.line = last;
            continue;
        }
        // A lone carriage return ends a line too, and then none was seen ahead.
        constexpr int kFewestLines = 1000;
        for (const int end = lines.empty() ? last + kFewestLines : last; more && reader.line < end;)
            more = reader.next(take);
    }
}

std::vector<Record> firstRecords(std::string_view text, char separator) {
    std::vector<Record> records;
    const TakeRecord keep = keepingFirst(records);
    for (RecordReader reader([&] { return takeLine(text); }, separator, false); reader.next(keep);) {
    }
    return records;
}

Separator findSeparator(std::string_view text) {
    Separator best = separatorNamed("comma");
    Fit bestFit;
    for (const Separator& separator : kSeparators) {
        const Fit fit = fitOf(text, separator.letter);
        // Words and dates have blanks too, so blanks must also set more numbers apart than a rival does.
        const bool blanksWin = bestFit.agreeing * 2 < fit.agreeing ||
                               (fit.agreeing >= bestFit.agreeing && fit.numbers > bestFit.numbers);
        if (separator.letter == ' ' ? blanksWin : fit.agreeing > bestFit.agreeing)
            std::tie(best, bestFit) = std::pair{separator, fit};
    }
    return best;
}

}  // namespace espalier
