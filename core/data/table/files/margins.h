// Rows at the top and the bottom of a table that are no samples: units, totals and notes.
#pragma once

#include "core/data/table/table.h"

namespace espalier {

enum class Margin { None, Units, NamedTotal, Sums, Note };

/// By row, for those that are not samples.
std::map<int32_t, Margin> findMargins(const Table& table);
/// All the others, less any blank rows.
Rows rowsWithinMargins(const Table& table, const std::map<int32_t, Margin>& margins);
/// "a total or a note"
const char* describe(Margin margin);

}  // namespace espalier
