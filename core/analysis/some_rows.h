// A few of many samples, drawn alike each time.
#pragma once

#include "core/samples/split.h"

namespace espalier {

/// All of them if there are no more than `most`. In ascending order.
Rows someTrainingRows(const Split& split, int64_t most);
/// From the validation set or, if there is none, from the training set.
Rows someValidationRows(const Split& split, int64_t most);

/// A copy of these rows, in this order, with all fields in memory.
Samples copyOf(const Samples& samples, const Rows& rows);

}  // namespace espalier
