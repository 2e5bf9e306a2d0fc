// Recordings in one table, with a row for each step: told apart by a column, or cut from a log.
#pragma once

#include "core/data/recordings/recordings.h"

namespace espalier {

Recordings readLongTable(const Reading& reading);

}  // namespace espalier
