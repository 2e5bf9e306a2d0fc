// Lays the rows of each series on an even grid, and says where a forecast can start.
#pragma once

#include "core/data/table/series/series.h"
#include "core/samples/series_history.h"

namespace espalier {

/// With its series, rows, slots, moments and values. Each gap gets as many empty slots as it lacks rows, up
/// to `mostEmpty`.
SeriesHistory gridOf(const Table& table, const TimeOrder& order, const Spacing& spacing,
                     const std::optional<Timetable>& timetable, int64_t mostEmpty,
                     const std::function<double(int32_t)>& valueOf);

/// As for the rows of an order, but in slots, so that gaps do not shift it.
int64_t findSeason(const SeriesHistory& grid, double step, const std::optional<Timetable>& timetable);

/// Which slots can be the first step of a forecast.
class Origins {
public:
    /// It refers to the history.
    Origins(const SeriesHistory& history, int64_t window, int64_t steps);

    /// The window has half of its values, and some of its latest.
    bool hasPast(const SeriesHistory::OneSeries& series, int64_t slot) const;
    /// It has a whole window, and a truth for each step.
    bool canBeScored(int32_t slot) const;
    /// By slot: the values, with a few missing ones in a row interpolated.
    const Numbers& truths() const { return truths_; }

private:
    const SeriesHistory& history_;
    int64_t window_, steps_;
    Numbers truths_;
    /// How many values, and how many truths, lie before each slot.
    Rows valuesBefore_, truthsBefore_;
};

}  // namespace espalier
