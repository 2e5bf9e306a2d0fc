// The samples that data.exclude names. A mark after a name finds the sample again when it has moved.
#pragma once

#include "core/data/source.h"

namespace espalier {

/// For each entry of the list, its row; -1 if the sample is gone. Throws for a number that names none.
Rows excludedRows(const Table& table, const DataSpec& spec);
/// The list with each sample's present name, and its mark.
Names markedExclusions(const Table& table, const DataSpec& spec);

/// Those of `rows` that the list does not name. It applies to the project's own data only.
Rows withoutExcluded(const Table& table, Rows rows, const Reading& reading);

}  // namespace espalier
