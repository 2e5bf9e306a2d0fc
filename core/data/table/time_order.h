// Puts a table's rows in the order of time, within each of its series.
#pragma once

#include "core/data/table/column_values.h"

namespace espalier {

class TimeOrder {
public:
    /// With no `series` column, all rows are one series. With no `time` column, the file's order is time's.
    TimeOrder(const Table& table, const NumberReader& reader, const std::string& series,
              const std::string& time, const Rows& rows);

    /// Each series in turn, from its earliest row.
    const Rows& sequence() const { return sequence_; }
    /// How many rows of its series come before a row; negative for one that is in none.
    int32_t rowsBefore(int32_t row) const { return rowsBefore_[row]; }
    /// Those of `rows` that have `lead` rows before them, earliest first.
    Rows sorted(Rows rows, int64_t lead) const;
    /// Throws if two rows of a series have the same date, as when several series are mixed.
    void requireOneRowAtATime() const;

private:
    const Table& table_;
    Rows sequence_;
    std::vector<int32_t> rowsBefore_;
    /// By row: its date, or how far through its series it is.
    std::vector<double> moments_;
};

}  // namespace espalier
