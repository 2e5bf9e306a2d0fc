// Turns a table's encoded rows into what a forecast reads, and notes what follows from their order in time.
#pragma once

#include "core/data/table/series/time_order.h"

namespace espalier {

/// For the verdict. `samples` must have its target, and its labelled rows.
Timeline timelineOf(const TimeOrder& order, const Schema& schema, const Samples& samples);

/// Gives each row the inputs of the rows before it, or a reason why it is unusable. With `feedsBack`, rows
/// past a series' last known target get their windows from forecasts.
void cutIntoWindows(const Table& table, const TimeOrder& order, const Schema& schema, bool feedsBack,
                    Samples& samples);

}  // namespace espalier
