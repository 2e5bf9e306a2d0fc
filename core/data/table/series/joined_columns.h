// Gives a forecast's table one column of dates and one that names its series, where the file spreads those
// over several.
#pragma once

#include "core/data/source.h"
#include "core/data/table/table.h"

namespace espalier {

void joinColumnsOfSeries(Table& table, const Reading& reading);

}  // namespace espalier
