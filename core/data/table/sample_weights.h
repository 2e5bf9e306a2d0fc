// A column that says how much each row counts in the loss.
#pragma once

#include "core/data/table/table_study.h"

namespace espalier {

/// Reports whatever keeps the columns of that role from being weights.
void checkWeights(const Table& table, TableStudy& study);
/// None if no column has that role.
std::optional<ColumnSchema> fitWeights(const TableStudy& study, const Rows& training);
/// In a table that lacks the column, all rows count alike.
Field encodeWeights(const Table& table, const NumberReader& reader, const ColumnSchema& column,
                    const Rows& rows);

}  // namespace espalier
