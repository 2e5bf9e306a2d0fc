#include "core/data/table/series/grid.h"

#include <algorithm>
#include <cmath>

#include "core/data/table/series/calendar.h"

namespace espalier {
namespace {

Rows countsBefore(const Numbers& values) {
    Rows counts{0};
    for (const double value : values) counts.push_back(counts.back() + (std::isnan(value) ? 0 : 1));
    return counts;
}

}  // namespace

SeriesHistory gridOf(const Table& table, const TimeOrder& order, const Spacing& spacing,
                     const std::optional<Timetable>& timetable, int64_t mostEmpty,
                     const std::function<double(int32_t)>& valueOf) {
    // So that a table of nothing but gaps cannot fill the memory.
    const int64_t mostSlots = 8 * std::ssize(order.sequence()) + 100 * mostEmpty;
    SeriesHistory grid{.slotOf = Rows(table.rows(), -1)};
    const auto add = [&](int32_t row, double moment) {
        grid.rows.push_back(row);
        grid.values.push_back(row < 0 ? std::nan("") : valueOf(row));
        if (order.hasDates()) grid.moments.push_back(moment);
        ++grid.series.back().end;
    };
    for (const int32_t row : order.sequence()) {
        const auto slot = static_cast<int32_t>(grid.rows.size());
        if (order.rowsBefore(row) == 0) {
            grid.series.push_back({{}, slot, slot});
        } else if (const double last = order.momentOf(order.earlier(row, 1)),
                   step = order.momentOf(row) - last;
                   spacing.usual > 0 && step > spacing.longest) {
            const int64_t first = timetable ? timetable->indexAfter(last) : 0,
                          empty = timetable
                                      ? std::clamp<int64_t>(timetable->indexOf(order.momentOf(row)) - first,
                                                            0, mostEmpty)
                                      : std::llround(std::clamp(step / spacing.usual - 1, 1.0,
                                                                static_cast<double>(mostEmpty)));
            if (slot + empty > mostSlots)
                throw Error("the series has far more gaps than rows, if those are to be {} apart. Save it "
                            "with one row for each step of time.",
                            stepText(spacing.usual));
            for (int64_t index = 1; index <= empty; ++index)
                add(-1, timetable
                            ? timetable->momentAt(first + index - 1)
                            : last + step * static_cast<double>(index) / static_cast<double>(empty + 1));
        } else if (!order.hasDates() && row > order.earlier(row, 1) + 1 && order.isOneSeries()) {
            for (int64_t index = 1; index < std::min<int64_t>(row - order.earlier(row, 1), mostEmpty);
                 ++index)
                add(-1, 0);
        }
        grid.slotOf[row] = static_cast<int32_t>(grid.rows.size());
        add(row, order.momentOf(row));
    }
    return grid;
}

int64_t findSeason(const SeriesHistory& grid, double step, const std::optional<Timetable>& timetable) {
    Integers lags = lagsOfCalendar(step);
    if (timetable) {
        const double days = std::round(timetable->unit * static_cast<double>(timetable->period));
        const int64_t week = timetable->openSlots() * (days > 1 ? 1 : 7);
        // The slots of a day that is open.
        int64_t day = 0;
        for (int start = 0; start < 7; ++start)
            day = std::max(day, timetable->indexOf(start + 1) - timetable->indexOf(start));
        lags = {day, week, std::llround(static_cast<double>(week) * 365.2425 / 7)};
        std::erase_if(lags, [](int64_t lag) { return lag < 2; });
    }
    const Rows some = someOf(allRows(static_cast<int32_t>(grid.values.size())), 20'000);
    const auto known =
        std::ranges::count_if(some, [&](int32_t slot) { return !std::isnan(grid.values[slot]); });
    return bestSeason(lags, [&](int64_t lag) {
        double squares = 0;
        int64_t pairs = 0;
        for (const int32_t slot : some) {
            const double change = slot - lag < grid.seriesAt(slot).first
                                      ? std::nan("")
                                      : grid.values[slot] - grid.values[slot - lag];
            if (std::isnan(change)) continue;
            squares += change * change;
            ++pairs;
        }
        return 2 * pairs >= known ? squares / static_cast<double>(pairs) : HUGE_VAL;
    });
}

Origins::Origins(const SeriesHistory& history, int64_t window, int64_t steps)
    : history_(history),
      window_(window),
      steps_(steps),
      truths_(history.values),
      valuesBefore_(countsBefore(history.values)) {
    constexpr int32_t kLongestBridged = 3;
    for (const SeriesHistory::OneSeries& series : history.series) {
        for (int32_t slot = series.first, last = -1; slot < series.end; ++slot) {
            if (std::isnan(truths_[slot])) continue;
            for (int32_t between = last + 1;
                 last >= 0 && slot - last <= kLongestBridged + 1 && between < slot; ++between)
                truths_[between] = std::lerp(truths_[last], truths_[slot],
                                             static_cast<double>(between - last) / (slot - last));
            last = slot;
        }
    }
    truthsBefore_ = countsBefore(truths_);
}

bool Origins::hasPast(const SeriesHistory::OneSeries& series, int64_t slot) const {
    const auto valuesInLast = [&](int64_t count) {
        return valuesBefore_[slot] - valuesBefore_[std::max<int64_t>(series.first, slot - count)];
    };
    return 2 * int64_t{valuesInLast(window_)} >= window_ && valuesInLast(divideUp(window_, 4)) > 0;
}

bool Origins::canBeScored(int32_t slot) const {
    const SeriesHistory::OneSeries& series = history_.seriesAt(slot);
    return slot - window_ >= series.first && slot + steps_ <= series.end &&
           !std::isnan(history_.values[slot]) &&
           truthsBefore_[slot + steps_] - truthsBefore_[slot] == steps_ && hasPast(series, slot);
}

}  // namespace espalier
