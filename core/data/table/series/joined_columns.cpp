#include "core/data/table/series/joined_columns.h"

#include <QDate>
#include <QRegularExpression>
#include <algorithm>
#include <unordered_set>

#include "core/base/random.h"
#include "core/data/table/values/column_values.h"
#include "core/data/table/values/dates.h"
#include "core/data/table/values/raw_values.h"

namespace espalier {
namespace {

constexpr std::string_view kJoint = " + ";

std::optional<size_t> firstColumnThat(const Table& table, const std::function<bool(const Column&)>& holds) {
    const auto found = std::ranges::find_if(table.columns, holds);
    return found == table.columns.end() ? std::nullopt : std::optional<size_t>(found - table.columns.begin());
}

std::optional<size_t> columnNamed(const Table& table, const char* pattern) {
    const QRegularExpression name(QRegularExpression::anchoredPattern(pattern),
                                  QRegularExpression::CaseInsensitiveOption);
    return firstColumnThat(table, [&](const Column& column) {
        return name.match(QString::fromStdString(column.name)).hasMatch();
    });
}

bool holdsDates(const Column& column) {
    const Rows some = someOf(allRows(column.size()), 20);
    return 2 * std::ranges::count_if(some,
                                     [&](int32_t row) {
                                         const auto [dayFirst, monthFirst] = parseDate(column.text(row));
                                         return std::abs(dayFirst.value_or(monthFirst.value_or(0))) >= 1;
                                     }) >
           std::ssize(some);
}

/// Null unless each row has a date, or is empty in `source`.
std::optional<Column> datesFrom(const Column& source,
                                const std::function<std::optional<double>(int32_t)>& momentOf) {
    Column dates;
    std::tie(dates.name, dates.position) = std::tie(source.name, source.position);
    for (int32_t row = 0; row < source.size(); ++row) {
        const std::optional<double> moment = source.isEmptyAt(row) ? std::nullopt : momentOf(row);
        if (!moment && !source.isEmptyAt(row)) return {};
        dates.appendWord(!moment                       ? ""
                         : *moment >= 0 && *moment < 1 ? "1970-01-01 " + dateText(*moment)
                                                       : dateText(*moment));
    }
    dates.finish();
    return dates;
}

/// 20231230, 202312, or seconds or milliseconds since 1970; and, under the name "date", a year or a
/// spreadsheet's days.
bool readNumbersAsDates(Table& table) {
    const std::optional<size_t> index =
        columnNamed(table, "date|datetime|day|month|period|time|timestamp|ts|epoch|unix(?:[-_ ]?time)?");
    if (!index) return false;
    const Column& numbers = table.columns[*index];
    const auto digits = [&](size_t length) {
        return [&numbers, length](int32_t row) {
            const std::string text = numbers.text(row);
            return text.size() != length || !(text.starts_with("19") || text.starts_with("20"))
                       ? std::nullopt
                       : parseDate(fmt::format("{}-{}-{}", text.substr(0, 4),
                                               length > 4 ? text.substr(4, 2) : "01",
                                               length == 8 ? text.substr(6) : "01"))
                             .dayFirst;
        };
    };
    const auto ticks = [&](double inADay, double start) {
        return [&numbers, inADay, start](int32_t row) {
            const double days = anyNumber(numbers.text(row)).value_or(0) / inADay + start;
            return days > 1000 && days < 47'000 ? std::optional(days) : std::nullopt;
        };
    };
    std::vector<std::function<std::optional<double>(int32_t)>> readings{
        digits(8), digits(6), ticks(86'400, 0), ticks(86'400'000, 0)};
    if (foldCase(numbers.name).starts_with("date"))
        readings.insert(readings.end(), {digits(4), ticks(1, -25'569)});
    for (const auto& reading : readings) {
        if (std::optional<Column> dates = datesFrom(numbers, reading)) {
            table.columns[*index] = std::move(*dates);
            return true;
        }
    }
    return false;
}

/// Each part counts only with those before it. The date takes their place.
void joinPartsOfDates(Table& table, const DataSpec& spec) {
    std::vector<size_t> parts;
    for (const char* name : {"year|yr", "month|mnth|quarter|qtr|week", "day", "hour|hr", "minute"}) {
        const std::optional<size_t> index = columnNamed(table, name);
        if (!index) break;
        const std::string& own = table.columns[*index].name;
        if ((!parts.empty() && spec.columns.contains(own)) || own == spec.group ||
            std::ranges::count(spec.targets, own) > 0)
            return;
        parts.push_back(*index);
    }
    if (parts.empty()) return;
    const char second = parts.size() > 1 ? foldCase(table.columns[parts[1]].name).front() : 'm';
    if (second != 'm') parts.resize(2);
    std::optional<Column> dates = datesFrom(table.columns[parts.front()], [&](int32_t row) {
        std::array<std::string, 5> cells{"", "1", "1", "0", "0"};
        for (size_t part = 0; part < parts.size(); ++part) cells[part] = table.columns[parts[part]].text(row);
        return parseDate(second == 'm' ? fmt::format("{}-{}-{} {}:{:0>2}", cells[0], cells[1], cells[2],
                                                     cells[3], cells[4])
                         : second == 'w'
                             ? fmt::format("{}-W{:0>2}", cells[0], cells[1])
                             : fmt::format("{}-Q{}", cells[0], cells[1].empty() ? ' ' : cells[1].back()))
            .dayFirst;
    });
    if (!dates) return;
    if (parts.size() > 1 && !spec.columns.contains(dates->name) && !ColumnFinder(table).find("date"))
        dates->name = "date";
    table.columns[parts.front()] = std::move(*dates);
    std::sort(parts.begin() + 1, parts.end(), std::greater());
    for (const size_t index : std::span(parts).subspan(1))
        table.columns.erase(table.columns.begin() + static_cast<ptrdiff_t>(index));
}

/// It goes first, as the last column is the usual target.
void addJoined(Table& table, size_t first, size_t second) {
    Column joined;
    joined.name = fmt::format("{}{}{}", table.columns[first].name, kJoint, table.columns[second].name);
    joined.position = table.columns[first].position;
    for (int32_t row = 0; row < table.rows(); ++row)
        joined.appendWord(
            fmt::format("{}{}{}", table.columns[first].text(row), kJoint, table.columns[second].text(row)));
    joined.finish();
    table.columns.insert(table.columns.begin(), std::move(joined));
}

/// Where no column tells the rows of a date apart, but two do, as a shop and an article.
void joinKeysOfSeries(Table& table, size_t dates) {
    constexpr size_t kMostTried = 8;
    const Rows all = allRows(table.rows());
    const CategoryValues days = readCategories(table.columns[dates], all);
    const size_t atOnce = all.size() / std::max<size_t>(1, days.names.size());
    if (atOnce < 3) return;
    std::vector<std::pair<size_t, Rows>> keys;
    for (size_t index = 0; index < table.columns.size() && keys.size() < kMostTried; ++index) {
        CategoryValues values = readCategories(table.columns[index], all);
        if (index != dates && values.names.size() > 1 && values.names.size() <= 2 * atOnce)
            keys.emplace_back(index, std::move(values.codes));
    }
    const auto separate = [&](const Rows& first, const Rows& second) {
        std::unordered_set<uint64_t> seen;
        return std::ranges::all_of(all, [&](int32_t row) {
            return seen.insert(mix(mix(days.codes[row], first[row]), second[row])).second;
        });
    };
    if (std::ranges::any_of(keys, [&](const auto& key) { return separate(key.second, key.second); })) return;
    for (size_t second = 1; second < keys.size(); ++second) {
        for (size_t first = 0; first < second; ++first) {
            if (separate(keys[first].second, keys[second].second))
                return addJoined(table, keys[first].first, keys[second].first);
        }
    }
}

}  // namespace

void joinColumnsOfSeries(Table& table, const Reading& reading) {
    if (reading.spec.task() != &forecastTask() || table.rows() == 0) return;
    const TableInput* known =
        reading.known == nullptr ? nullptr : &reading.known->inputs.front().as<TableInput>();
    std::optional<size_t> dates = firstColumnThat(table, holdsDates);
    if (!dates && (known == nullptr || !known->timeColumn.empty())) {
        if (!readNumbersAsDates(table)) joinPartsOfDates(table, reading.spec);
        dates = firstColumnThat(table, holdsDates);
    }
    const std::string& name = known != nullptr ? known->seriesColumn : reading.spec.group;
    const ColumnFinder finder(table);
    if (const size_t joint = name.find(kJoint); joint != std::string::npos && !finder.find(name)) {
        const std::optional<size_t> first = finder.find(name.substr(0, joint)),
                                    second = finder.find(name.substr(joint + kJoint.size()));
        if (first && second) addJoined(table, *first, *second);
    } else if (known == nullptr && name.empty() && dates) {
        joinKeysOfSeries(table, *dates);
    }
}

}  // namespace espalier
