// Puts a table's rows in the order of time, within each of its series.
#pragma once

#include "core/data/table/values/column_values.h"

namespace espalier {

/// By row, in days; NaN where there is no date. `clock` may be null, or hold times of day or hours.
std::vector<double> momentsIn(const NumberValues& dates, const NumberValues* clock);

class TimeOrder {
public:
    /// Both lists are by row. With no `series`, all rows are one. With no `moments`, the file's order is
    /// time's.
    TimeOrder(const Table& table, const Rows& rows, const std::vector<int32_t>& series,
              std::vector<double> moments);

    /// Each series in turn, from its earliest row.
    const Rows& sequence() const { return sequence_; }
    /// Rows that have no date, and so are in no series.
    const Rows& undated() const { return undated_; }
    bool hasDates() const { return hasDates_; }
    bool isOneSeries() const { return !hasSeries_; }
    /// How many rows of its series lead up to a row without a gap; negative for one that is in none.
    int32_t rowsBefore(int32_t row) const { return rowsBefore_[row]; }
    /// Whether those rows begin at a gap, and not at the start of the series.
    bool followsGap(int32_t row) const { return followsGap_[row]; }
    /// The row that many steps back, or -1.
    int32_t earlier(int32_t row, int64_t steps) const {
        return steps <= rowsBefore_[row] ? sequence_[positions_[row] - steps] : -1;
    }
    /// Its date or, with no dates, how far through its series it is.
    double momentOf(int32_t row) const { return moments_[row]; }
    /// The days from each row to the next.
    std::vector<double> steps() const;
    /// The first two rows of a series that have the same date, if any do.
    std::optional<std::pair<int32_t, int32_t>> firstTie() const;

    /// Makes a gap of each step outside these limits or, with no dates, of each row that is left out. Returns
    /// the rows that follow one.
    Rows breakAtGaps(double shortestStep, double longestStep);
    /// By row: the latest that is `known` and at least `horizon` steps back, or -1.
    Rows latestKnown(const std::function<bool(int32_t)>& known, int64_t horizon) const;
    /// Earliest first, after any that are undated.
    Rows sorted(Rows rows) const;

    /// Throws if two rows of a series have the same date, as when several series are mixed.
    void requireOneRowAtATime() const;
    /// A sentence on the first of these rows that follows an hour which the clocks skipped; else empty.
    std::string remarkOnClocks(const Rows& afterGaps) const;

private:
    const Table& table_;
    bool hasDates_, hasSeries_;
    Rows sequence_, undated_, positions_, rowsBefore_;
    std::vector<bool> followsGap_;
    /// By row: its date, or how far through its series it is.
    std::vector<double> moments_;
};

}  // namespace espalier
