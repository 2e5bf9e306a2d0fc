// Turns a table's encoded rows into forecasts of several steps.
#pragma once

#include "core/data/table/series/time_order.h"
#include "core/data/table/values/column_values.h"
#include "core/samples/samples.h"
#include "core/samples/series_history.h"

namespace espalier {

/// Of the rows as they are encoded, one by one. `values` are those of the series, and `names` tell several
/// apart.
std::shared_ptr<const SeriesHistory> historyOf(const Table& table, const TimeOrder& order,
                                               const InputSchema& input, const NumberValues& values,
                                               const CategoryValues& names, const Samples& samples);

/// Each row becomes the first step of a forecast, or gets a reason why it cannot. The samples must have their
/// history. With `withTarget`, those that have a truth for each step are the labelled ones.
void cutIntoForecasts(const Schema& schema, bool withTarget, Samples& samples);

}  // namespace espalier
