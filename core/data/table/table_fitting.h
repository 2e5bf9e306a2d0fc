// Fits the scaling and the encoding of a table's inputs on its training rows.
#pragma once

#include "core/data/table/table_study.h"

namespace espalier {

InputSchema fitInputs(const Table& table, const TableStudy& study, const DataSpec& spec,
                      const Rows& training);

}  // namespace espalier
