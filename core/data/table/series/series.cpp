#include "core/data/table/series/series.h"

#include <QRegularExpression>
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/base/random.h"
#include "core/base/text.h"

namespace espalier {
namespace {

using Kind = ColumnSummary::Kind;

constexpr size_t kRowsCompared = 20'000;

bool matches(std::string_view text, const QRegularExpression& pattern) {
    return pattern.match(QString::fromUtf8(QByteArrayView(text))).hasMatch();
}

/// Months and weekdays come round again, but are no series of their own.
bool isCalendar(const StudiedColumn& column) {
    static const QRegularExpression kName("(?i)(?:^|[ "
                                          "_.-])(?:year|yr|season|quarter|qtr|period|month|mnth|week|weekday|"
                                          "day|dow|hour|hr|minute|time)(?:$|[ _.-])");
    static const QRegularExpression kValue("(?i)^(?:wed(?:nesday)?|feb(?:ruary)?)$");
    return matches(column.summary.name, kName) ||
           std::ranges::any_of(column.categories.names,
                               [](const std::string& name) { return matches(name, kValue); });
}

/// Between two rows' targets: whether their classes differ, or the square of how far apart they rank.
class TargetDistance {
public:
    TargetDistance(const StudiedColumn& target, const Rows& rows)
        : target_(target),
          sorted_(target.hasNumbers() ? sortedValues(target.numbers, someOf(rows, kRowsCompared))
                                      : Numbers()) {}

    /// NaN if either is missing.
    double operator()(int32_t a, int32_t b) const {
        const double first = target_.valueAt(a), second = target_.valueAt(b);
        if (std::isnan(first + second)) return std::nan("");
        return sorted_.empty() ? (first != second ? 1 : 0) : std::pow(rankOf(first) - rankOf(second), 2);
    }

private:
    double rankOf(double value) const {
        return static_cast<double>(std::ranges::lower_bound(sorted_, value) - sorted_.begin());
    }

    const StudiedColumn& target_;
    Numbers sorted_;
};

/// The mean distance from a row to the one that `lagOf` it steps back, and how many such pairs there are.
template <class Distance, class Lag>
std::pair<double, double> meanDistance(const TimeOrder& order, const Distance& distance, Lag lagOf) {
    double total = 0, pairs = 0;
    for (const int32_t row : someOf(order.sequence(), kRowsCompared)) {
        const int32_t other = order.rowsBefore(row) > 0 ? order.earlier(row, lagOf(row)) : -1;
        const double apart = other < 0 ? std::nan("") : distance(row, other);
        if (std::isnan(apart)) continue;
        total += apart;
        ++pairs;
    }
    return {total / pairs, pairs};
}

int64_t oneStep(int32_t /*row*/) { return 1; }

/// The most rows that share a moment. A few that do are a slip or a change of the clocks, and count as 1.
int64_t mostAtOnce(const Numbers& moments, const Rows& rows) {
    Numbers sorted = permuted(moments, rows);
    std::erase_if(sorted, [](double moment) { return std::isnan(moment); });
    std::ranges::sort(sorted);
    int64_t most = 1, repeats = 0;
    for (int64_t first = 0, index = 0; index < std::ssize(sorted); ++index) {
        if (sorted[index] != sorted[first]) first = index;
        most = std::max(most, index - first + 1);
        repeats += index > first ? 1 : 0;
    }
    return 20 * repeats >= std::ssize(sorted) ? most : 1;
}

/// A column of numbers such as "year", in a table with no dates.
const StudiedColumn* findCounter(const std::vector<StudiedColumn>& columns) {
    static const QRegularExpression kName("(?i)^(?:year|date|timestamp|t|step|time|day|cycle)$");
    const auto found = std::ranges::find_if(columns, [](const StudiedColumn& column) {
        return column.hasNumbers() && !column.numbers.dates && matches(column.summary.name, kName);
    });
    return found == columns.end() ? nullptr : &*found;
}

}  // namespace

std::vector<double> TimeColumns::moments() const {
    return date == nullptr ? Numbers()
                           : momentsIn(date->numbers, clock == nullptr ? nullptr : &clock->numbers);
}

TimeColumns findTimeColumns(const std::vector<StudiedColumn>& columns) {
    static const QRegularExpression kHour("(?i)^(?:hour|hr)$");
    const auto firstThat = [&](auto holds) {
        const auto found = std::ranges::find_if(columns, [&](const StudiedColumn& column) {
            return column.hasNumbers() && column.summary.missing * 10 <= column.present && holds(column);
        });
        return found == columns.end() ? nullptr : &*found;
    };
    const StudiedColumn* date = firstThat([](const StudiedColumn& column) {
        return column.numbers.dates && !column.isTimeOfDay() &&
               foldCase(column.summary.name).find("birth") == std::string::npos;
    });
    if (date == nullptr || !date->whole) return {date};
    return {date, firstThat([](const StudiedColumn& column) {
                return column.isTimeOfDay() ||
                       (column.least >= 0 && column.most <= 24 && matches(column.summary.name, kHour));
            })};
}

std::optional<size_t> findSeriesColumn(const Table& table, const std::vector<StudiedColumn>& columns,
                                       const StudiedColumn& target, const Rows& rows, int64_t window) {
    constexpr size_t kMostTried = 20;
    const Numbers dates = findTimeColumns(columns).moments();
    const StudiedColumn* counter = dates.empty() ? findCounter(columns) : nullptr;
    const Numbers moments = counter != nullptr ? momentsIn(counter->numbers, nullptr) : dates;
    const int64_t atOnce = moments.empty() ? 1 : mostAtOnce(moments, rows);
    if (atOnce == 1 && window == 0) return std::nullopt;
    const TargetDistance distance(target, rows);
    const TimeOrder mixed(table, rows, {}, dates);
    size_t tried = 0;
    for (size_t index = 0; index < columns.size() && tried < kMostTried; ++index) {
        const StudiedColumn& column = columns[index];
        const bool named = !column.hasNumbers();
        if (column.summary.role == ColumnSummary::Role::Target || column.summary.kind == Kind::Date ||
            !column.whole || column.distinct < 2 || &column == counter || isCalendar(column))
            continue;
        ++tried;
        const CategoryValues values = named ? column.categories : readCategories(table.columns[index], rows);
        const auto count = std::ssize(values.names);
        if (3 * count > std::ssize(rows)) continue;
        if (atOnce > 1 && count <= 2 * atOnce && !TimeOrder(table, rows, values.codes, moments).firstTie())
            return index;
        if (window == 0 || (atOnce > 1 && !dates.empty())) continue;
        int64_t changes = 0;
        for (const int32_t row : mixed.sequence())
            changes +=
                mixed.rowsBefore(row) > 0 && values.codes[row] != values.codes[mixed.earlier(row, 1)] ? 1 : 0;
        // One after another, or taking turns and each like itself.
        if (dates.empty() && changes + 1 == count && (named || count > 2) &&
            count * (window + 1) < std::ssize(rows))
            return index;
        if (!named || 3 * changes <= std::ssize(rows)) continue;
        const TimeOrder apart(table, rows, values.codes, dates);
        if (keepsABeat(apart) &&
            4 * meanDistance(apart, distance, oneStep).first < meanDistance(mixed, distance, oneStep).first)
            return index;
    }
    if (counter != nullptr && atOnce > 1 && foldCase(counter->summary.name) == "year" &&
        !std::ranges::is_sorted(rows, {}, [&](int32_t row) { return moments[row]; })) {
        throw Error("{} starts again, so the table holds several series. Name the column that tells them "
                    "apart (--group).",
                    inQuotes(counter->summary.name));
    }
    return std::nullopt;
}

bool areNeighboursAlike(const TimeOrder& order, const StudiedColumn& target) {
    const TargetDistance distance(target, order.sequence());
    const auto [near, pairs] = meanDistance(order, distance, oneStep);
    const double anywhere = meanDistance(order, distance, [&](int32_t row) {
                                return 1 + static_cast<int64_t>(mix(1, row) % order.rowsBefore(row));
                            }).first;
    const double correlation = 1 - near / anywhere;
    // Of classes, only the pairs that differ are evidence.
    const double evidence = target.hasNumbers() ? pairs : pairs * std::min(anywhere, 0.5);
    return correlation > 0.2 && correlation * std::sqrt(evidence) > 3.5;
}

Spacing spacingOf(const TimeOrder& order) { return spacingOf(order.steps()); }

Spacing spacingOf(Numbers steps) {
    if (steps.empty()) return {};
    std::ranges::sort(steps);
    const size_t rare = steps.size() / 20;
    // Dates are read to the millisecond, and a step's rounding would add up over a forecast.
    constexpr double kMilliseconds = 86'400'000;
    return {std::round(steps[steps.size() / 2] * kMilliseconds) / kMilliseconds, steps[rare] / 1.5,
            steps[steps.size() - 1 - rare] * 1.5};
}

int64_t findSeason(const TimeOrder& order, const std::function<double(int32_t)>& valueOf) {
    constexpr int64_t kLongestUndatedSeason = 60;
    const auto squared = [&](int32_t a, int32_t b) { return std::pow(valueOf(a) - valueOf(b), 2); };
    const auto errorAt = [&](int64_t lag) {
        const auto [error, pairs] = meanDistance(order, squared, [&](int32_t) { return lag; });
        return 2 * pairs >= static_cast<double>(std::min(kRowsCompared, order.sequence().size())) ? error
                                                                                                  : HUGE_VAL;
    };
    Integers lags;
    if (const Numbers steps = order.steps(); !steps.empty()) {
        lags = lagsOfCalendar(std::reduce(steps.begin(), steps.end()) / static_cast<double>(steps.size()));
    } else {
        // A lag counts only where the error dips.
        Numbers errors{0};
        for (int64_t lag = 1; lag <= kLongestUndatedSeason + 1; ++lag) errors.push_back(errorAt(lag));
        for (int64_t lag = 2; lag <= kLongestUndatedSeason; ++lag) {
            if (errors[lag] <= errors[lag + 1] &&
                errors[lag] < 0.7 * *std::max_element(errors.begin(), errors.begin() + lag))
                lags.push_back(lag);
        }
    }
    return bestSeason(lags, errorAt);
}

Integers lagsOfCalendar(double step) {
    Integers lags;
    for (const double period : {1.0, 7.0, 365.2425}) {
        if (step > 0 && period / step > 1.5 && period / step < 1e7)
            lags.push_back(std::llround(period / step));
    }
    return lags;
}

int64_t bestSeason(const Integers& lags, const std::function<double(int64_t)>& errorAt) {
    int64_t best = 0;
    double least = HUGE_VAL;
    for (const int64_t lag : lags) {
        // A multiple of a season must repeat clearly better than the season itself.
        if (const double error = errorAt(lag); error < 0.8 * least)
            std::tie(best, least) = std::pair(lag, error);
    }
    return best;
}

bool keepsABeat(const TimeOrder& order) {
    Numbers steps = order.steps();
    if (steps.empty()) return true;
    std::ranges::sort(steps);
    const double usual = steps[steps.size() / 2];
    const auto regular =
        std::ranges::count_if(steps, [&](double step) { return std::abs(step - usual) <= usual / 4; });
    return 4 * regular >= 3 * std::ssize(steps);
}

bool isNamedLikeTime(std::string_view name) {
    static const QRegularExpression kName(
        R"((?i)^(?:t|time|timestamp|ts|step|index|idx|frame|sample|tick|cycle|seconds?|sec|ms|millis|elapsed|unnamed: 0)(?:[-_ ]?(?:\(.*\)|\[.*\]|s|ms|us|ns|sec|seconds|step|index|elapsed))?$)");
    return matches(name, kName);
}

}  // namespace espalier
