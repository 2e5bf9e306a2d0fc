#include "core/data/table/files/csv_records.h"

#include "core/base/error.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

// The comma comes late, so that it loses a tie: it may be a decimal mark.
constexpr std::array<Separator, 5> kSeparators{
    {{"tab", '\t'}, {"semicolon", ';'}, {"bar", '|'}, {"comma", ','}, {"space", ' '}}};

bool isBlank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

std::string_view withoutBreak(std::string_view line) {
    return line.substr(0, line.find_last_not_of("\r\n") + 1);
}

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

/// For a line with no quotes.
void splitLine(std::string_view line, char separator, std::vector<std::string_view>& cells) {
    cells.clear();
    line = withoutBreak(line);
    for (size_t start = 0; start <= line.size() && cells.size() <= kMostColumns;) {
        const size_t end = std::min(line.find(separator, start), line.size());
        cells.push_back(line.substr(start, end - start));
        start = end + 1;
    }
}

class RecordReader {
public:
    /// `nextLine` gives an empty line at the end.
    RecordReader(std::function<std::string_view()> nextLine, char separator, bool strict)
        : nextLine_(std::move(nextLine)),
          blanks_(separator == ' '),
          separator_(blanks_ ? '\t' : separator),
          strict_(strict) {}

    /// Passes on one record, unless it is blank, and says whether to go on.
    bool next(const TakeRecord& take) {
        std::string_view text = takeNextLine();
        if (text.empty()) return false;
        const int start = ++line;
        if (blanks_) text = withTabs(text, tabbed_);
        // Asked now, since a quoted cell may read on, and this line is then gone.
        const bool isBlank = trimmed(text).empty();
        if (text.find('"') == std::string_view::npos) {
            splitLine(text, separator_, cells_);
        } else {
            readQuoted(text, start);
        }
        if (width_ == 0) width_ = cells_.size();
        if (cells_.size() > kMostColumns)
            throw Error("line {} has more than the limit of {} cells.", start, kMostColumns);
        return (cells_.size() == 1 && isBlank) || take(cells_, start);
    }

    /// The last that was read.
    int line = 0;
    bool hasReadAhead() const { return ahead_.has_value(); }

private:
    std::string_view takeNextLine() {
        if (!ahead_) return nextLine_();
        current_ = std::exchange(ahead_, {}).value();
        return current_;
    }

    /// Tab-separated text is often saved with no quoting. If a line and the next are both whole rows, a quote
    /// that is open between them is text.
    bool endsWithItsLine(std::string_view text) {
        const auto isWhole = [&](std::string_view one) {
            return width_ > 1 && std::cmp_equal(std::ranges::count(one, '\t') + 1, width_);
        };
        if (!isWhole(text)) return false;
        ahead_ = nextLine_();
        return ahead_->empty() || isWhole(*ahead_);
    }

    /// A quote counts only where it opens a cell. Elsewhere it is text, as in 13".
    void readQuoted(std::string_view text, int start) {
        unquoted_.clear();
        staysOnItsLine_ = false;
        if (separator_ == '\t' && !blanks_ && std::ranges::count(text, '"') % 2 == 1) {
            text = current_ = std::string(text);
            staysOnItsLine_ = endsWithItsLine(text);
        }
        for (bool more = true; more && unquoted_.size() <= kMostColumns;) {
            const size_t first = text.find_first_not_of(separator_ == '\t' ? " " : " \t");
            std::optional<std::string> cell;
            if (first != std::string_view::npos && text[first] == '"')
                cell = takeQuoted(text, first + 1, start);
            const size_t end = text.find(separator_);
            unquoted_.push_back(cell ? std::move(*cell) : std::string(withoutBreak(text.substr(0, end))));
            more = end != std::string_view::npos;
            text.remove_prefix(more ? end + 1 : 0);
        }
        cells_.assign(unquoted_.begin(), unquoted_.end());
    }

    /// Leaves `text` just after the closing quote. None, with `text` as it was, for a cell that merely begins
    /// with a quotation.
    std::optional<std::string> takeQuoted(std::string_view& text, size_t from, int start) {
        constexpr size_t kLongestCell = size_t{64} << 20;
        std::string cell;
        bool spansLines = false;
        for (std::string_view rest = text.substr(from); cell.size() < kLongestCell;) {
            const size_t quote = rest.find('"');
            cell += rest.substr(0, quote);
            if (quote == std::string_view::npos) {
                if (staysOnItsLine_) return std::nullopt;
                spansLines = true;
                if (rest = takeNextLine(); rest.empty()) break;
                ++line;
                continue;
            }
            rest.remove_prefix(quote + 1);
            if (rest.starts_with('"')) {
                cell += '"';
                rest.remove_prefix(1);
            } else if (trimmed(rest.substr(0, rest.find(separator_))).empty()) {
                text = rest;
                return cell;
            } else if (spansLines) {
                break;
            } else {
                return std::nullopt;
            }
        }
        if (strict_)
            throw Error(
                "line {} has a stray or unclosed quote. Remove it, or put its cell in quotes and double it.",
                start);
        text = {};
        return cell;
    }

    std::function<std::string_view()> nextLine_;
    bool blanks_;
    char separator_;
    bool strict_;
    std::vector<std::string> unquoted_;
    std::vector<std::string_view> cells_;
    std::string tabbed_, current_;
    std::optional<std::string> ahead_;
    /// Of the first record.
    size_t width_ = 0;
    bool staysOnItsLine_ = false;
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
    // A column of sentences has ragged lines, and few numbers.
    const bool isProse = separator == ' ' && 3 * fit.agreeing < 2 * std::ssize(records) &&
                         2 * fit.numbers < fit.agreeing * static_cast<std::ptrdiff_t>(width);
    return isProse ? Fit() : fit;
}

}  // namespace

Separator separatorNamed(std::string_view name) {
    return *std::ranges::find(kSeparators, name, &Separator::name);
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
            takeLines(lines, reader.line + 1, [&] { text.readAhead(); })) {
            text.skip(ahead.size(), std::ssize(lines));
            reader.line = last;
            continue;
        }
        // A lone carriage return ends a line too, and then none was seen ahead.
        constexpr int kFewestLines = 1000;
        for (const int end = lines.empty() ? last + kFewestLines : last;
             more && (reader.line < end || reader.hasReadAhead());)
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
