// Writes the small examples of a forecast, of recordings and of anomalies. The same files come out each time.
#pragma once

#include "core/base/types.h"

namespace espalier::ui {

/// sales.csv: three years of daily sales, with promotions that are planned four weeks beyond them.
void makeSales(const Path& folder);
/// A folder of CSV files for each of four gestures, as an accelerometer would record them.
void makeGestures(const Path& folder);
/// pump.csv: a log of five sensors, with labelled faults late in it.
void makePumpLog(const Path& folder);

}  // namespace espalier::ui
