// Finds out whether a table's rows follow one another in time: as how many series, how evenly, and with what
// season.
#pragma once

#include "core/data/table/column_study.h"
#include "core/data/table/series/time_order.h"

namespace espalier {

/// Either may be null.
struct TimeColumns {
    const StudiedColumn *date = nullptr, *clock = nullptr;

    /// Empty if there is no date.
    std::vector<double> moments() const;
};

TimeColumns findTimeColumns(const std::vector<StudiedColumn>& columns);

/// The index of a column that tells several series apart, if the rows show that there are several. With a
/// `window`, it looks for series that have no dates too. Throws if those start again and no column says
/// where.
std::optional<size_t> findSeriesColumn(const Table& table, const std::vector<StudiedColumn>& columns,
                                       const StudiedColumn& target, const Rows& rows, int64_t window);

/// Whether a row's target is far more like the one before it than like any other of its series.
bool areNeighboursAlike(const TimeOrder& order, const StudiedColumn& target);

/// In days. Steps that are common, such as weekends, lie within the limits.
struct Spacing {
    double usual = 0, shortest = 0, longest = 0;
};
Spacing spacingOf(const TimeOrder& order);
Spacing spacingOf(Numbers steps);

/// The rows in a day, a week or a year, whichever repeats best; with no dates, any lag that does. 0 if none
/// is there twice.
int64_t findSeason(const TimeOrder& order, const std::function<double(int32_t)>& valueOf);

/// The steps in a day, a week and a year, where those are several.
Integers lagsOfCalendar(double step);
/// The lag with the least error, or 0 if none has a finite one.
int64_t bestSeason(const Integers& lags, const std::function<double(int64_t)>& errorAt);

/// Whether most steps are about equal. A series has its own beat; the days that have one kind of weather have
/// none.
bool keepsABeat(const TimeOrder& order);
/// As in "t", "frame" or "Time (s)".
bool isNamedLikeTime(std::string_view name);

}  // namespace espalier
