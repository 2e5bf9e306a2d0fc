// Which column of a table a user most likely wants to predict.
#pragma once

#include "core/data/table/table.h"

namespace espalier {

/// By its name and its place. With nothing to go by, it is the last.
size_t guessTarget(const Table& table);
/// The same, among the columns of numbers.
size_t guessNumericTarget(const Table& table);

}  // namespace espalier
