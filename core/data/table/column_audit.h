// Looks for columns that say nothing, that give the target away, or that have totals among their rows.
#pragma once

#include "core/data/table/table_study.h"

namespace espalier {

/// Adds its findings to the study. `choices` are the user's, by column.
void auditColumns(const Table& table, TableStudy& study, const std::vector<SettingValues>& choices);

}  // namespace espalier
