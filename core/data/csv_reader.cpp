// Finds the table in a text file: past any title, with or without a header, and with even rows.

#include <algorithm>
#include <set>

#include "core/data/cells.h"
#include "core/data/csv_records.h"
#include "core/data/files.h"
#include "core/data/text_table.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

char chooseSeparator(std::string_view text, std::string_view choice) {
    if (choice == "auto") return findSeparator(text);
    return choice == "comma" ? ',' : choice == "semicolon" ? ';' : choice == "tab" ? '\t' : '|';
}

std::optional<double> anyNumber(std::string_view cell) {
    const auto value = parseNumber(cell, DecimalMark::Point);
    return value ? value : parseNumber(cell, DecimalMark::Comma);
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
    return numbersOnTop.size() >= 3 && recurring == 0 && (counting || (ordered && strange > 0));
}

struct Start {
    int line;
    bool hasHeader;
};

/// Short or nearly empty lines are a title, but only if a header follows them.
Start findStart(const std::vector<Record>& records, std::string_view headerChoice) {
    std::vector<size_t> filled;
    filled.reserve(records.size());
    for (const Record& record : records) filled.push_back(record.filledCells());
    std::ranges::sort(filled);
    const size_t usuallyFilled = filled[filled.size() / 2];
    const size_t width = usualWidth(records);
    // A header that is a cell short is still no title: its rows may end in a separator.
    const auto first = std::ranges::find_if(records, [&](const Record& record) {
        const bool wide = record.cells.size() >= width || (width > 3 && record.cells.size() + 1 == width);
        return wide && 2 * record.filledCells() > usuallyFilled;
    });
    if (first == records.end() || headerChoice == "no") return {records.front().line, headerChoice != "no"};
    const bool header = headerChoice == "yes" || startsWithHeader({first, records.end()});
    return {header ? first->line : records.front().line, header};
}

class TableBuilder {
public:
    TableBuilder(TextTable& table, Start start, const std::vector<Record>& first)
        : table_(table), start_(start), width_(usualWidth(first)) {
        // Rows that all end in a separator have one cell more than they mean.
        const auto usesLast = [&](const Record& record) {
            return record.cells.size() == width_ && !record.cells.back().empty();
        };
        if (width_ > 1 && std::ranges::none_of(first, usesLast)) --width_;
    }

    void take(Record& record) {
        if (record.line < start_.line) return;
        if (table_.columns.empty()) begin(record);
        if (record.cells == header_) return;  // Also where files were joined end to end.
        while (record.cells.size() > width_ && record.cells.back().empty()) record.cells.pop_back();
        if (record.cells.size() != width_) throwRagged(record);
        for (size_t column = 0; column < width_; ++column)
            table_.columns[column].append(record.cells[column]);
        table_.lines.push_back(record.line);
    }

    void finish() {
        if (table_.lines.empty()) throw Error("it has a header but no rows under it.");
        std::erase_if(table_.columns,
                      [](const TextColumn& column) { return column.name.empty() && column.isBlank(); });
        std::set<std::string> taken;
        for (size_t place = 0; place < table_.columns.size(); ++place) {
            std::string& name = table_.columns[place].name;
            if (name.empty())
                name = table_.hasHeader ? fmt::format("unnamed {}", place + 1) : std::to_string(place + 1);
            const std::string given = name;
            while (!taken.insert(name).second) name = fmt::format("{} ({})", name, place + 1);
            if (name == given) continue;
            table_.notes.push_back(
                {Problem::Severity::Warning, fmt::format("Two columns are named {}; the later one is now {}.",
                                                         inQuotes(given), inQuotes(name))});
        }
    }

private:
    void begin(const Record& record) {
        table_.columns.resize(width_);
        if (!start_.hasHeader) return;
        header_ = record.cells;
        std::vector<std::string> names = header_;
        while (names.size() > width_ && names.back().empty()) names.pop_back();
        if (names.size() != width_) throwRagged(record);
        for (size_t column = 0; column < names.size(); ++column) table_.columns[column].name = names[column];
    }

    [[noreturn]] void throwRagged(const Record& record) const {
        throw Error(
            "line {} has {}, but most lines have {}. Complete or remove it; the file may be cut off there, "
            "or a cell may hold a separator without quotes.",
            record.line, counted(std::ssize(record.cells), "cell"), width_);
    }

    TextTable& table_;
    Start start_;
    size_t width_;
    std::vector<std::string> header_;
};

}  // namespace

TextTable readCsv(const Path& path, const Settings& options) {
    const std::string text = readText(path);
    return at(named(path), [&] {
        TextTable table{.separator = chooseSeparator(text, options.word("separator"))};
        const std::vector<Record> records = firstRecords(text, table.separator);
        if (records.empty()) throw Error("it holds only blank lines. Save or copy it again.");
        const Start start = findStart(records, options.word("header"));
        table.hasHeader = start.hasHeader;
        if (start.line > records.front().line) {
            table.notes.push_back(
                {Problem::Severity::Note,
                 fmt::format("The lines above the header, on line {}, were taken as a title.", start.line)});
        }
        TableBuilder builder(table, start, records);
        forEachRecord(text, table.separator, true, [&](Record& record) {
            builder.take(record);
            return true;
        });
        builder.finish();
        return table;
    });
}

}  // namespace espalier
