// Encodes a table's rows for a model. Training, evaluation and prediction all come through here.
#pragma once

#include "core/data/source.h"

namespace espalier {

/// Columns are matched by name. A large table gives up the cells of its number columns as they are encoded.
Samples encodeTable(Table& table, const Reading& reading, const Schema& schema, bool withTarget);

/// A cell's text, or its value if the cell was given up to these samples, which may be null.
std::string cellText(const Column& column, int32_t row, const Samples* samples);

}  // namespace espalier
