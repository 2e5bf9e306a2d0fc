// A few of many samples, drawn alike each time.
#pragma once

#include "core/samples/split.h"

namespace espalier {

/// All of them if there are no more than `most`. In ascending order.
Rows someTrainingRows(const Split& split, int64_t most);
/// From the validation set or, if there is none, from the training set.
Rows someValidationRows(const Split& split, int64_t most);

}  // namespace espalier
