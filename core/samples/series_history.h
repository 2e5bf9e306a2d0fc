// A table's series on an even grid of time, from which the windows of forecasts are read.
#pragma once

#include <span>

#include "core/base/types.h"
#include "core/project/schema.h"

namespace espalier {

/// Lists are by slot, unless they say otherwise. A row that the table skips has a slot too.
struct SeriesHistory {
    struct OneSeries {
        /// Empty if it is the only one.
        std::string name;
        int32_t first, end;
    };

    std::vector<OneSeries> series;
    /// The table's row, or -1.
    Rows rows;
    /// By row, or -1.
    Rows slotOf;
    /// In days. Empty if there are no dates.
    Numbers moments;
    /// The target in its own unit, or NaN.
    Numbers values;
    /// The inputs as they are fed: `width` numbers for each slot, and by input column the codes of
    /// categories.
    int64_t width = 0;
    std::vector<float> numbers;
    std::vector<Rows> codes;

    const OneSeries& seriesAt(int32_t slot) const;
    /// What slots outside the series would hold is missing.
    void readNumbers(const OneSeries& within, int64_t firstSlot, std::span<float> out) const;
    void readCodes(size_t column, const OneSeries& within, int64_t firstSlot, std::span<int32_t> out) const;
    /// The naive forecast from the slots before `origin`: the last value or, with a season, the last season.
    double repeated(int32_t origin, int64_t step, int64_t season) const;
};

}  // namespace espalier
