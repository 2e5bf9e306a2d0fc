// Rows of a table that are no samples: units, totals and notes.
#pragma once

#include "core/data/table/table.h"
#include "core/project/project.h"

namespace espalier {

enum class Margin { None, Units, NamedTotal, Sums, Note };

/// By row, for those that are not samples.
std::map<int32_t, Margin> findMargins(const Table& table, bool withSubtotals = false);
/// Projects from before data.subtotals keep the samples that they had.
bool leavesOutSubtotals(const DataSpec& spec);
/// All the others, less any blank rows.
Rows rowsWithinMargins(const Table& table, const std::map<int32_t, Margin>& margins);
/// "a total or a note"
const char* describe(Margin margin);

}  // namespace espalier
