#include "core/data/table/values/column_values.h"

#include <algorithm>
#include <bit>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/table/values/dates.h"
#include "core/project/schema.h"

namespace espalier {
namespace {

/// Those of the column's plain numbers, and of its first words.
Column::Marks marksOf(const Column& column) {
    constexpr size_t kEnough = 1000;
    Column::Marks marks = column.marks();
    for (int32_t word = 0; word < static_cast<int32_t>(std::min(kEnough, column.words().size())); ++word) {
        const std::string_view text = column.words()[word];
        if (text.find_first_of(".,") == std::string_view::npos) continue;
        const bool withPoint = parseNumber(text, DecimalMark::Point).has_value();
        const bool withComma = parseNumber(text, DecimalMark::Comma).has_value();
        if (withPoint != withComma) ++(withPoint ? marks.point : marks.comma);
        for (int32_t row = 0; withPoint && withComma && !marks.ambiguous; ++row) {
            if (column[row].isWord() && column[row].word() == word) marks.ambiguous = row;
        }
    }
    return marks;
}

void findStrays(NumberValues& values, const Rows& rows) {
    const Column& column = *values.column;
    if (!values.dates && column.isAllNumbers(values.mark)) return;
    std::vector<bool> missing(column.words().size());
    for (size_t word = 0; word < missing.size(); ++word)
        missing[word] = isMissingNumber(column.words()[word], values.missing);
    for (const int32_t row : rows) {
        if (std::isnan(values.asWritten(row)) && !(column[row].isWord() && missing[column[row].word()]))
            values.strays.push_back(row);
    }
}

/// Whether all its other numbers are in the thousands or above, so that 59,222 cannot mean 59 and a bit.
bool standsAmongThousands(const Column& column) {
    // Several different ones, since a lone 9999 may be a code.
    constexpr size_t kEnough = 10;
    std::set<double> thousands;
    for (int32_t row = 0; row < column.size(); ++row) {
        const Column::Cell cell = column[row];
        if (cell.isWord() || !cell.readsAs(DecimalMark::Point) || !cell.readsAs(DecimalMark::Comma) ||
            cell.value == 0)
            continue;
        if (std::abs(cell.value) < 1000) return false;
        if (thousands.size() < kEnough) thousands.insert(cell.value);
    }
    return thousands.size() == kEnough;
}

/// Follows a chain of merges, but no further than it can go without a circle.
std::string afterMerges(std::string label,
                        const std::map<std::string, std::pair<std::string, std::string>>& byKey,
                        std::set<std::string>& used) {
    for (size_t hops = 0; hops < byKey.size(); ++hops) {
        const auto next = byKey.find(categoryKey(label));
        if (next == byKey.end()) break;
        used.insert(next->second.first);
        label = next->second.second;
    }
    return label;
}

/// Jan-01, Jan-02 and so on are days with no year, though each alone could be a month.
bool countsDaysOfMonths(const Column& column) {
    const TextColumn& words = column.words();
    size_t sameMonth = 0, otherMonth = 0;
    for (size_t word = 1; word < words.size(); ++word) {
        if (!isMonthAndTwoDigits(words[word])) return false;
        ++(words[word].substr(0, 3) == words[word - 1].substr(0, 3) ? sameMonth : otherMonth);
    }
    return otherMonth > 0 && sameMonth > 2 * otherMonth;
}

}  // namespace

NumberReader::NumberReader(const Table& table, const DataSpec& spec, bool isOwn)
    : table_(table), spec_(spec) {
    bool point = false;
    bool comma = false;
    for (const Column& column : table.columns) {
        const Column::Marks marks = marksOf(column);
        point |= marks.point > marks.comma;
        comma |= marks.comma > marks.point;
    }
    if (point != comma) usual_ = point ? DecimalMark::Point : DecimalMark::Comma;
    const Settings options(dataSettings("table"), spec.settings);
    dateOrder_ = options.word("dates");
    // Another file is read by the project's mark only if it is saved alike and gives no sign of its own.
    const bool alike =
        !usual_ && (options.word("separator") == table.separator || options.word("separator") == "auto");
    const bool isSheet = table.naming == Table::Naming::SheetRow && spec.version > 1;
    if (table.separator.empty() && !isSheet) {
        chosen_ = DecimalMark::Point;
    } else if (options.word("decimal") != "auto" && (isOwn || alike || (isSheet && !usual_))) {
        chosen_ = options.word("decimal") == "comma" ? DecimalMark::Comma : DecimalMark::Point;
    }
}

MissingCells NumberReader::missingIn(const Column& column) const {
    MissingCells missing{spec_.missing};
    for (const auto& [name, cells] : spec_.missingIn) {
        if (foldCase(name) == foldCase(column.name)) missing.words = cells;
    }
    for (const std::string& cell : missing.words.value_or(Names())) {
        if (const auto code = anyNumber(trimmed(cell))) missing.codes.push_back(*code);
    }
    return missing;
}

NumberValues NumberReader::read(const Column& column, const Rows& rows, MissingCells missing) const {
    NumberValues numbers{.column = &column,
                         .mark = chosen_.value_or(usual_.value_or(DecimalMark::Point)),
                         .missing = std::move(missing)};
    const Column::Marks marks = marksOf(column);
    if (marks.point != marks.comma) {
        numbers.mark = marks.point > marks.comma ? DecimalMark::Point : DecimalMark::Comma;
    } else if (marks.ambiguous && !chosen_ && !usual_) {
        // Programs that group digits with points separate cells with semicolons.
        const bool hasComma = column.text(*marks.ambiguous).find(',') != std::string::npos;
        if (hasComma || table_.separator == "semicolon") numbers.ambiguous = marks.ambiguous;
        if (numbers.ambiguous && standsAmongThousands(column)) {
            numbers.mark = hasComma ? DecimalMark::Point : DecimalMark::Comma;
            numbers.ambiguous.reset();
        }
    }
    for (size_t word = 0; word < column.words().size(); ++word)
        numbers.ofWords.push_back(parseNumber(column.words()[word], numbers.mark).value_or(std::nan("")));
    findStrays(numbers, rows);
    return numbers;
}

NumberValues NumberReader::readDates(const Column& column, const Rows& rows, MissingCells missing) const {
    std::vector<DateReadings> readings(column.words().size());
    int64_t dayFirst = 0;
    int64_t monthFirst = 0;
    const bool lacksYears = countsDaysOfMonths(column);
    for (size_t word = 0; word < readings.size() && !lacksYears; ++word) {
        if (missing.words && isMissing(column.words()[word], missing)) continue;
        const auto& [byDay, byMonth] = readings[word] = parseDate(column.words()[word]);
        if (byDay.has_value() != byMonth.has_value()) ++(byDay ? dayFirst : monthFirst);
    }
    NumberValues dates{.column = &column, .dates = true, .missing = {std::move(missing.words)}};
    if (dayFirst != monthFirst) dates.order = dayFirst > monthFirst ? "day_first" : "month_first";
    const std::string& order = dates.order.empty() ? dateOrder_ : dates.order;
    for (const auto& [byDay, byMonth] : readings)
        dates.ofWords.push_back((order == "month_first" ? byMonth : byDay).value_or(std::nan("")));
    if (order == "auto") {
        const auto unsure = std::ranges::find_if(rows, [&](int32_t row) {
            return column[row].isWord() &&
                   readings[column[row].word()].dayFirst != readings[column[row].word()].monthFirst;
        });
        if (unsure != rows.end()) dates.ambiguous = *unsure;
    }
    findStrays(dates, rows);
    return dates;
}

std::string NumberReader::complaint(const NumberValues& numbers) const {
    const auto cell = [&](int32_t row) {
        return fmt::format("{}: {}", table_.nameOf(row, *numbers.column),
                           inQuotes(numbers.column->text(row)));
    };
    if (!numbers.strays.empty()) {
        const Rows others(numbers.strays.begin() + 1, numbers.strays.end());
        return fmt::format("{} is not a {}{}. Correct or empty the cell.", cell(numbers.strays.front()),
                           numbers.dates ? "date" : "number",
                           others.empty() ? "" : fmt::format(" (also {})", table_.namesOf(others)));
    }
    if (!numbers.ambiguous) return {};
    if (numbers.dates) {
        return fmt::format(
            "{} may have its day or its month first. Save it as year-month-day, or set data.dates to "
            "\"day_first\" or \"month_first\".",
            cell(*numbers.ambiguous));
    }
    return fmt::format("{} may have a decimal mark or grouped thousands. Save it without grouping or with "
                       "another decimal place, or set data.decimal to \"point\" or \"comma\".",
                       cell(*numbers.ambiguous));
}

bool mayHoldDates(const Column& column) {
    constexpr size_t kEnough = 20;
    for (size_t word = 0; word < std::min(kEnough, column.words().size()); ++word) {
        const DateReadings readings = parseDate(column.words()[word]);
        if (readings.dayFirst || readings.monthFirst) return true;
    }
    return false;
}

void throwTooLarge(const Table& table, const Column& column, int32_t row) {
    throw Error("{}: {} is too large for 32-bit arithmetic. Rescale the column, or empty the cell.",
                table.nameOf(row, column), inQuotes(column.text(row)));
}

std::vector<double> sortedValues(const NumberValues& values, const Rows& rows) {
    std::vector<double> sorted;
    sorted.reserve(rows.size());
    values.forEach(rows, [&](int32_t, double value) {
        if (!std::isnan(value)) sorted.push_back(value);
    });
    std::ranges::sort(sorted);
    return sorted;
}

CategoryValues readCategories(const Column& column, const Rows& rows, const MissingCells& missing,
                              const std::map<std::string, std::string>& merges, const Names& known) {
    struct Spelling {
        std::string text, key;
        bool renamed;
        int64_t count = 0;
    };
    std::map<std::string, std::pair<std::string, std::string>> mergesByKey;
    for (const auto& merge : merges) mergesByKey[categoryKey(merge.first)] = merge;
    const CategoryLookup lookup(known);
    CategoryValues categories{.codes = std::vector<int32_t>(column.size(), kNoCategory), .missing = missing};
    std::vector<Spelling> spellings;
    std::unordered_map<std::string, int32_t> indexOfText;
    const auto indexOf = [&](const std::string& text) {
        if (isMissing(text, missing) && lookup.codeOf(text) == kNoCategory) return kNoCategory;
        const auto [entry, added] = indexOfText.try_emplace(text, static_cast<int32_t>(spellings.size()));
        if (added) {
            const std::string label = afterMerges(text, mergesByKey, categories.mergesUsed);
            spellings.push_back({label, categoryKey(label), label != text});
        }
        return entry->second;
    };
    // Cells that are stored alike are spelt alike, so most need not be turned into text.
    std::vector<std::optional<int32_t>> ofWords(column.words().size());
    std::unordered_map<uint64_t, std::optional<int32_t>> ofNumbers;
    for (const int32_t row : rows) {
        const Column::Cell cell = column[row];
        std::optional<int32_t>& index =
            cell.isWord() ? ofWords[cell.word()]
                          : ofNumbers[mix(cell.spelling, std::bit_cast<uint64_t>(cell.value))];
        if (!index) index = indexOf(column.text(row));
        if (*index != kNoCategory) ++spellings[categories.codes[row] = *index].count;
    }

    Rows order = allRows(static_cast<int32_t>(spellings.size()));
    std::ranges::stable_sort(order, [&](int32_t left, int32_t right) {
        const Spelling& a = spellings[left];
        const Spelling& b = spellings[right];
        return a.key == b.key ? a.count > b.count : naturalLess(a.key, b.key);
    });
    std::vector<int32_t> codeOf(spellings.size());
    const std::string* lastKey = nullptr;
    for (const int32_t index : order) {
        const Spelling& spelling = spellings[index];
        if (lastKey == nullptr || *lastKey != spelling.key) {
            categories.names.push_back(spelling.text);
        } else if (!spelling.renamed && spelling.text != categories.names.back()) {
            if (categories.merged.empty()) categories.merged = {categories.names.back(), spelling.text};
            categories.spellings.push_back(spelling.text);
        }
        lastKey = &spelling.key;
        codeOf[index] = static_cast<int32_t>(categories.names.size() - 1);
    }
    std::ranges::copy(column.padded(), std::back_inserter(categories.spellings));
    for (int32_t& code : categories.codes) {
        if (code != kNoCategory) code = codeOf[code];
    }
    return categories;
}

CategoryCodes matchCategories(CategoryValues read, const Rows& rows, const std::vector<std::string>& known) {
    const CategoryLookup lookup(known);
    std::vector<int32_t> translated;
    translated.reserve(read.names.size());
    for (const std::string& category : read.names) translated.push_back(lookup.codeOf(category));
    CategoryCodes result{std::move(read.codes)};
    for (const int32_t row : rows) {
        int32_t& code = result.codes[row];
        if (code == kNoCategory) continue;
        code = translated[code];
        if (code == kNoCategory) result.unknown.push_back(row);
    }
    return result;
}

}  // namespace espalier
