// Reads a table from separated text or from a sheet of a workbook.
#pragma once

#include "core/data/source.h"

namespace espalier {

/// What the settings leave as "auto" is worked out from the file. With `verbatim`, every cell is kept as
/// text.
Table readTable(const Reading& reading, bool verbatim = false);

}  // namespace espalier
