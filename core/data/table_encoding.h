// Encodes a table's rows for a model. Training, evaluation and prediction all come through here.
#pragma once

#include "core/data/text_table.h"
#include "core/project/schema.h"
#include "core/steps/samples.h"

namespace espalier {

/// Columns are matched by name. Rows outside `rows`, and those that lack a wanted target, are not read.
Samples encodeTable(const TextTable& table, const Rows& rows, const Schema& schema, std::string_view decimal,
                    bool withTarget);

}  // namespace espalier
