#include "core/data/table/time_order.h"

#include <algorithm>

#include "core/graph/error.h"

namespace espalier {

TimeOrder::TimeOrder(const Table& table, const NumberReader& reader, const std::string& series,
                     const std::string& time, const Rows& rows)
    : table_(table), sequence_(rows), rowsBefore_(table.rows(), -1), moments_(table.rows()) {
    const ColumnFinder finder(table);
    const std::vector<int32_t> codes =
        series.empty() ? std::vector<int32_t>(table.rows())
                       : readCategories(table.columns[finder.require(series)], rows).codes;
    if (!time.empty()) {
        const NumberValues dates = reader.readDates(table.columns[finder.require(time)], rows);
        if (const std::string complaint = reader.complaint(dates); !complaint.empty())
            throw Error("{}", complaint);
        for (const int32_t row : rows) {
            moments_[row] = dates[row];
            if (std::isnan(dates[row]))
                throw Error("{} has no date, so it has no place in the series. Fill it in.",
                            table.nameOf(row, *dates.column));
        }
    }
    std::ranges::stable_sort(sequence_, {},
                             [&](int32_t row) { return std::pair(codes[row], moments_[row]); });
    for (auto first = sequence_.begin(); first != sequence_.end();) {
        const auto end =
            std::find_if(first, sequence_.end(), [&](int32_t row) { return codes[row] != codes[*first]; });
        for (auto row = first; row != end; ++row) {
            rowsBefore_[*row] = static_cast<int32_t>(row - first);
            if (time.empty())
                moments_[*row] = static_cast<double>(row - first + 1) / static_cast<double>(end - first);
        }
        first = end;
    }
}

Rows TimeOrder::sorted(Rows rows, int64_t lead) const {
    std::erase_if(rows, [&](int32_t row) { return rowsBefore_[row] < lead; });
    std::ranges::stable_sort(rows, {}, [&](int32_t row) { return moments_[row]; });
    return rows;
}

void TimeOrder::requireOneRowAtATime() const {
    const auto tie = std::ranges::adjacent_find(
        sequence_, [&](int32_t a, int32_t b) { return rowsBefore_[b] > 0 && moments_[a] == moments_[b]; });
    if (tie == sequence_.end()) return;
    throw Error("{} and {} have the same date. If the table holds several series, name the column that tells "
                "them apart (--group). If the time of day has a column of its own, join it to the date.",
                table_.nameOf(tie[0]), table_.nameOf(tie[1]));
}

}  // namespace espalier
