// What makes a row of a table the sample that it is, wherever it stands and whatever its label.
#pragma once

#include "core/data/table/table_study.h"

namespace espalier {

/// Gives the study's rows their identities, and keeps copies together.
void identifyRows(const Table& table, const DataSpec& spec, TableStudy& study);

}  // namespace espalier
