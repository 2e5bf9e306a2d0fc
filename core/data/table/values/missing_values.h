// Finds where a column departs from the usual marks of a missing value.
#pragma once

#include "core/data/table/values/column_values.h"

namespace espalier {

/// A number such as -9999 that lies alone, far outside all the others. `least` and `most` are the column's.
std::optional<double> findMissingCode(const NumberValues& values, const Rows& rows, double least,
                                      double most);

/// The usual marks, less NA where it is one of a column's short codes: North America, or sodium.
MissingCells missingAmongWords(const Column& column);

}  // namespace espalier
