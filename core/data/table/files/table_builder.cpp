#include "core/data/table/files/table_builder.h"

#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/data/table/files/csv_records.h"
#include "core/data/table/files/declared_columns.h"

namespace espalier {
namespace {

/// A sheet's empty cells take no room in its file, so its size says nothing of theirs.
constexpr int64_t kMostSheetCells = 100'000'000;

/// As wavelengths do: 400, 410, 420, 430, 440.
bool risesEvenly(const std::vector<std::string>& cells) {
    std::vector<double> numbers;
    for (const std::string& cell : cells) {
        if (const auto number = anyNumber(cell)) numbers.push_back(*number);
    }
    if (numbers.size() < 5 || numbers[1] == numbers[0]) return false;
    const double step = numbers[1] - numbers[0];
    return std::ranges::adjacent_find(numbers, [&](double a, double b) {
               return std::abs(b - a - step) > 1e-6 * std::abs(step);
           }) == numbers.end();
}

/// Judges the first record by how unlike the others it is.
bool startsWithHeader(std::span<const Record> records) {
    const std::vector<std::string>& first = records.front().cells;
    std::vector<double> numbersOnTop;
    int recurring = 0;
    int strange = 0;
    for (size_t column = 0; column < first.size(); ++column) {
        std::multiset<std::string_view> words;
        size_t numbers = 0;
        for (const Record& record : records.subspan(1)) {
            if (column >= record.cells.size() || isMissingNumber(record.cells[column])) continue;
            if (anyNumber(record.cells[column])) {
                ++numbers;
            } else {
                words.insert(record.cells[column]);
            }
        }
        if (const auto value = anyNumber(first[column])) {
            numbersOnTop.push_back(*value);
        } else if (isMissingNumber(first[column])) {
            continue;
        } else if (numbers > words.size()) {
            return true;
        } else if (words.contains(first[column])) {
            ++recurring;
        } else if (!words.empty() && words.count(*words.begin()) > 1) {
            ++strange;
        }
    }
    if (numbersOnTop.empty()) return recurring <= strange;
    // Numbers can be names too: 0, 1, 2 from pandas, or years and wavelengths beside a named label.
    const bool counting = std::ranges::adjacent_find(numbersOnTop, [](double a, double b) {
                              return b != a + 1;
                          }) == numbersOnTop.end();
    const bool ordered =
        std::ranges::is_sorted(numbersOnTop) || std::ranges::is_sorted(numbersOnTop, std::greater());
    const bool scale = records.size() > 1 && risesEvenly(first) && !risesEvenly(records[1].cells);
    return numbersOnTop.size() >= 3 && recurring == 0 && (counting || scale || (ordered && strange > 0));
}

/// Whether each of the header's cells would not stand out in its column.
bool couldBeARow(const Record& header, const std::vector<Record>& records) {
    constexpr size_t kFewCells = 4;
    for (size_t column = 0; column < header.cells.size(); ++column) {
        const std::string& name = header.cells[column];
        const std::optional<double> number = anyNumber(name);
        bool below = number && header.cells.size() <= kFewCells, above = below;
        for (const Record& record : records) {
            if (record.line <= header.line || record.cells == header.cells || column >= record.cells.size())
                continue;
            const std::optional<double> value = number ? anyNumber(record.cells[column]) : std::nullopt;
            below = below || record.cells[column] == name || (value && value <= number);
            above = above || record.cells[column] == name || (value && value >= number);
        }
        if (!below || !above) return false;
    }
    return true;
}

struct Start {
    int line;
    bool hasHeader;
};

/// Short or nearly empty lines are a title, but only if a header follows them.
Start findStart(const std::vector<Record>& records, size_t shortestHeader, const Value& choice) {
    if (const auto* line = std::get_if<int64_t>(&choice)) return {static_cast<int>(*line), true};
    const std::string_view headerChoice = std::get<std::string>(choice);
    std::vector<size_t> filled;
    filled.reserve(records.size());
    for (const Record& record : records) filled.push_back(record.filledCells());
    std::ranges::sort(filled);
    const size_t usuallyFilled = filled[filled.size() / 2];
    const auto first = std::ranges::find_if(records, [&](const Record& record) {
        return record.cells.size() >= shortestHeader && 2 * record.filledCells() > usuallyFilled;
    });
    if (first == records.end() || headerChoice == "no") return {records.front().line, headerChoice != "no"};
    const bool header = headerChoice == "yes" || startsWithHeader({first, records.end()});
    return {header ? first->line : records.front().line, header};
}

/// With blanks between cells, a title's words can look like a header. The header is then the last line of
/// words.
std::vector<Record> fromLastLineOfWords(std::vector<Record> records) {
    const auto hasNumber = [](const Record& record) {
        return std::ranges::any_of(record.cells,
                                   [](const std::string& cell) { return anyNumber(cell).has_value(); });
    };
    const auto firstRow = std::ranges::find_if(records, hasNumber);
    if (firstRow != records.end() && firstRow != records.begin())
        records.erase(records.begin(), firstRow - 1);
    return records;
}

}  // namespace

size_t usualWidth(const std::vector<Record>& records) {
    std::map<size_t, int, std::greater<>> counts;
    for (const Record& record : records) ++counts[record.cells.size()];
    return counts.empty()
               ? 0
               : std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; })->first;
}

TableBuilder::TableBuilder(Table table, const std::vector<Record>& first, const Value& header,
                           Options options)
    : table_(std::move(table)), options_(options), width_(usualWidth(first)) {
    if (first.empty()) throw Error("it holds only blank lines. Save or copy it again.");
    std::set<std::string_view> firstCells;
    for (const Record& record : first) firstCells.insert(record.cells.front());
    const bool blanks = table_.separator == "space";
    // R's write.table leaves out the heading of its row names, which count from 1 unless they were set.
    const bool isNumberedByR =
        first.size() > 2 && first[1].cells.front() == "1" && first[2].cells.front() == "2";
    mayHaveRowNames_ =
        (blanks || table_.separator == "tab" || isNumberedByR) && firstCells.size() == first.size();
    // A header that is a cell short is still no title: its rows may end in a separator, or begin with a name.
    const size_t shortestHeader = width_ > 3 || (mayHaveRowNames_ && width_ > 2) ? width_ - 1 : width_;
    const bool fromOrange = !options.asInVersion2 && header != Value("no") && readOrangeHeader(first, table_);
    const Start start = fromOrange
                            ? Start{first.front().line, true}
                            : findStart(blanks && header != Value("no") ? fromLastLineOfWords(first) : first,
                                        shortestHeader, header);
    endOfHeader_ = !start.hasHeader ? 0 : start.line + (fromOrange ? 2 : 0);
    const auto named = std::ranges::find(first, start.line, &Record::line);
    headerMayRecur_ = !options.asInVersion2 && named != first.end() && couldBeARow(*named, first);
    firstLine_ = start.line;
    hasHeader_ = start.hasHeader;
    table_.header = hasHeader_ ? "yes" : "no";
    if (firstLine_ > first.front().line && hasHeader_) {
        table_.header = int64_t{firstLine_};
        table_.notes.push_back(
            {Problem::Severity::Note,
             fmt::format("What stands above the header, on line {}, was taken as a title.", firstLine_)});
    }
    // Rows that all end in a separator have one cell more than they mean.
    const auto usesLast = [&](const Record& record) {
        return record.cells.size() == width_ && !record.cells.back().empty();
    };
    if (width_ > 1 && std::ranges::none_of(first, usesLast)) --width_;
}

void TableBuilder::begin(Cells cells, int line) {
    table_.columns.resize(width_);
    for (size_t index = 0; index < width_; ++index) table_.columns[index].position = static_cast<int>(index);
    if (!hasHeader_) return;
    header_.assign(cells.begin(), cells.end());
    while (cells.size() > width_ && cells.back().empty()) cells = cells.first(cells.size() - 1);
    const size_t skipped = mayHaveRowNames_ && cells.size() + 1 == width_ ? 1 : 0;
    const bool sheet = table_.naming == Table::Naming::SheetRow;
    if (sheet ? cells.size() > width_ : skipped + cells.size() != width_) throwRagged(cells, line);
    for (size_t index = 0; index < cells.size(); ++index) table_.columns[skipped + index].name = cells[index];
}

void TableBuilder::addBlankRow(int line) {
    if (options_.keepsBlankRows) {
        table_.blankRows.push_back(table_.rows());
        for (Column& column : table_.columns) column.appendWord("");
        table_.lines.push_back(line);
    }
    if (table_.afterBlanks.empty() || table_.afterBlanks.back() != table_.rows())
        table_.afterBlanks.push_back(table_.rows());
}

bool TableBuilder::takeRow(Cells raw, int line, const std::vector<bool>& areNumbers) {
    if (line < firstLine_) return true;
    cells_.resize(raw.size());
    std::ranges::transform(raw, cells_.begin(), trimmed);
    Cells cells = cells_;
    const bool isBlank = std::ranges::all_of(cells, &std::string_view::empty);
    if (table_.columns.empty()) {
        if (isBlank) return true;
        begin(cells, line);
        lastLine_ = line;
        if (hasHeader_) return true;
    }
    // A sheet does not store its empty rows.
    for (int skipped = lastLine_ + 1; table_.naming == Table::Naming::SheetRow && skipped < line; ++skipped)
        addBlankRow(skipped);
    lastLine_ = line;
    if (line <= endOfHeader_) return true;
    if (isBlank) addBlankRow(line);
    // Files that were joined end to end repeat their header.
    if (isBlank || (!headerMayRecur_ && std::ranges::equal(cells, header_))) return true;
    while (cells.size() > width_ && cells.back().empty()) cells = cells.first(cells.size() - 1);
    const bool sheet = table_.naming == Table::Naming::SheetRow;
    if (sheet ? cells.size() > width_ : cells.size() != width_) throwRagged(cells, line);
    if (sheet && static_cast<int64_t>(table_.lines.size() * width_) > kMostSheetCells)
        throw Error("the sheet has more than the limit of {}. Save it as CSV.",
                    counted(kMostSheetCells, "cell"));
    for (size_t index = 0; index < width_; ++index) {
        const std::string_view cell = index < cells.size() ? cells[index] : std::string_view();
        Column& column = table_.columns[index];
        if (options_.verbatim) {
            column.appendWord(cell);
        } else {
            column.append(cell, index < areNumbers.size() && areNumbers[index] && !options_.asInVersion2);
        }
        if (!cell.empty() && raw[index].size() != cell.size() && column[column.size() - 1].isWord())
            column.notePadded(raw[index]);
    }
    table_.lines.push_back(line);
    return true;
}

bool TableBuilder::takeLines(char separator, std::span<const std::string_view> lines, int first,
                             const std::function<void()>& meanwhile) {
    const auto count = std::ssize(lines);
    const auto isTooShort = [&](std::string_view line) { return line.size() < width_; };
    if (table_.columns.empty() || first <= endOfHeader_ || options_.verbatim ||
        std::ranges::any_of(lines, isTooShort))
        return false;
    const auto isOrdinary = [&](Cells cells) {
        return (headerMayRecur_ || !std::ranges::equal(cells, header_, {}, trimmed)) &&
               !std::ranges::all_of(cells, &std::string_view::empty, trimmed);
    };
    if (!parsed_.parse(lines, separator, width_, isOrdinary, meanwhile)) return false;
    parsed_.appendTo(table_.columns);
    for (int row = 0; row < count; ++row) table_.lines.push_back(first + row);
    return true;
}

Table TableBuilder::finish() {
    if (table_.lines.empty()) throw Error("it has a header but no rows under it.");
    std::erase_if(table_.columns,
                  [](const Column& column) { return column.name.empty() && column.isBlank(); });
    std::set<std::string> taken;
    for (size_t index = 0; index < table_.columns.size(); ++index) {
        table_.columns[index].finish();
        std::string& name = table_.columns[index].name;
        if (name.empty())
            name = hasHeader_ ? fmt::format("unnamed {}", index + 1) : std::to_string(index + 1);
        const std::string given = name;
        while (!taken.insert(name).second) name = fmt::format("{} ({})", name, index + 1);
        if (name == given) continue;
        table_.notes.push_back(
            {Problem::Severity::Warning, fmt::format("Two columns are named {}; the later one is now {}.",
                                                     inQuotes(given), inQuotes(name))});
    }
    return std::move(table_);
}

void TableBuilder::throwRagged(Cells cells, int line) const {
    if (table_.naming == Table::Naming::SheetRow)
        throw Error("cell {} lies to the right of the table. Empty it, or give its column a name.",
                    cellReference(static_cast<int>(cells.size()) - 1, line));
    throw Error(
        "line {} has {}, but most lines have {}. Complete or remove it; the file may be cut off there, "
        "or a cell may hold a separator without quotes.",
        line, counted(std::ssize(cells), "cell"), width_);
}

}  // namespace espalier
