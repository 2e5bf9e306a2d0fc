#include "core/data/table/series/time_order.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/data/table/series/calendar.h"

namespace espalier {

std::vector<double> momentsIn(const NumberValues& dates, const NumberValues* clock) {
    std::vector<double> moments(dates.column->size());
    for (int32_t row = 0; row < std::ssize(moments); ++row)
        moments[row] = dates[row] + (clock == nullptr ? 0 : (*clock)[row] / (clock->dates ? 1 : 24));
    return moments;
}

TimeOrder::TimeOrder(const Table& table, const Rows& rows, const std::vector<int32_t>& series,
                     std::vector<double> moments)
    : table_(table),
      hasDates_(!moments.empty()),
      hasSeries_(!series.empty()),
      positions_(table.rows(), -1),
      rowsBefore_(table.rows(), -1),
      followsGap_(table.rows()),
      moments_(std::move(moments)) {
    moments_.resize(table.rows());
    for (const int32_t row : rows) (std::isnan(moments_[row]) ? undated_ : sequence_).push_back(row);
    for (const int32_t row : undated_) moments_[row] = -HUGE_VAL;
    const auto seriesOf = [&](int32_t row) { return series.empty() ? 0 : series[row]; };
    std::ranges::stable_sort(sequence_, {},
                             [&](int32_t row) { return std::pair(seriesOf(row), moments_[row]); });
    for (auto first = sequence_.begin(); first != sequence_.end();) {
        const auto end = std::find_if(first, sequence_.end(),
                                      [&](int32_t row) { return seriesOf(row) != seriesOf(*first); });
        for (auto row = first; row != end; ++row) {
            positions_[*row] = static_cast<int32_t>(row - sequence_.begin());
            rowsBefore_[*row] = static_cast<int32_t>(row - first);
            if (!hasDates_)
                moments_[*row] = static_cast<double>(row - first + 1) / static_cast<double>(end - first);
        }
        first = end;
    }
}

std::vector<double> TimeOrder::steps() const {
    std::vector<double> steps;
    for (const int32_t row : sequence_) {
        if (hasDates_ && rowsBefore_[row] > 0) steps.push_back(moments_[row] - moments_[earlier(row, 1)]);
    }
    return steps;
}

std::optional<std::pair<int32_t, int32_t>> TimeOrder::firstTie() const {
    const auto tie = std::ranges::adjacent_find(
        sequence_, [&](int32_t a, int32_t b) { return rowsBefore_[b] > 0 && moments_[a] == moments_[b]; });
    return tie == sequence_.end() ? std::nullopt : std::optional(std::pair(tie[0], tie[1]));
}

Rows TimeOrder::breakAtGaps(double shortestStep, double longestStep) {
    Rows afterGaps;
    for (const int32_t row : sequence_) {
        if (rowsBefore_[row] == 0) continue;
        const int32_t before = sequence_[positions_[row] - 1];
        const double step = moments_[row] - moments_[before];
        const bool isGap = hasDates_ ? longestStep > 0 && (step < shortestStep || step > longestStep)
                                     : !hasSeries_ && (row != before + 1 ||
                                                       std::ranges::binary_search(table_.afterBlanks, row));
        if (isGap) afterGaps.push_back(row);
        rowsBefore_[row] = isGap ? 0 : rowsBefore_[before] + 1;
        followsGap_[row] = isGap || followsGap_[before];
    }
    return afterGaps;
}

Rows TimeOrder::latestKnown(const std::function<bool(int32_t)>& known, int64_t horizon) const {
    Rows latest(table_.rows(), -1);
    for (const int32_t row : sequence_) {
        if (const int32_t back = earlier(row, horizon); back >= 0)
            latest[row] = known(back) ? back : rowsBefore_[row] > 0 ? latest[earlier(row, 1)] : -1;
    }
    return latest;
}

Rows TimeOrder::sorted(Rows rows) const {
    std::ranges::stable_sort(rows, {}, [&](int32_t row) { return moments_[row]; });
    return rows;
}

void TimeOrder::requireOneRowAtATime() const {
    if (const auto tie = firstTie()) {
        // Where clocks go back, only the rows of that one hour are repeated.
        const auto isOtherTie = [&](int32_t a, int32_t b) {
            return rowsBefore_[b] > 0 && moments_[a] == moments_[b] && !mayBeClockChange(moments_[a]);
        };
        if (std::ranges::adjacent_find(sequence_, isOtherTie) == sequence_.end())
            throw Error("{} and {} have the same time, as when the clocks go back. {}",
                        table_.nameOf(tie->first), table_.nameOf(tie->second), kClockAdvice);
        throw Error(
            "{} and {} have the same date. If the table holds several series, name the column that tells "
            "them apart (--group). If a row is repeated, exclude it.",
            table_.nameOf(tie->first), table_.nameOf(tie->second));
    }
}

std::string TimeOrder::remarkOnClocks(const Rows& afterGaps) const {
    for (const int32_t row : afterGaps) {
        const double hours = 24 * (moments_[row] - moments_[sequence_[positions_[row] - 1]]);
        if (hours > 1 && hours < 2.001 && mayBeClockChange(moments_[row] - 1.0 / 24))
            return fmt::format(" Before {} an hour is missing, as when the clocks go forward. {}",
                               table_.nameOf(row), kClockAdvice);
    }
    return {};
}

}  // namespace espalier
