// A folder of like tables, such as one for each month, read as one.
#pragma once

#include "core/data/source.h"
#include "core/data/table/table.h"

namespace espalier {

/// The files of separated text directly in it, in natural order.
std::vector<Path> tablesIn(const Path& folder);

/// Their columns are matched by name. Files named for the parts of a split, such as train.csv and test.csv,
/// are those parts.
Table joinTables(const Reading& reading, const std::function<Table(const Reading&)>& read);

}  // namespace espalier
