// Looks at a split data set for what would flatter a score or hinder training, and names the samples.
#pragma once

#include "core/data/dataset.h"

namespace espalier {

/// Adds its findings to the summary. `testSource` is a separate test set, and may be null.
void audit(Dataset& dataset, const Study& study, const Source& source, const Source* testSource);

/// By class, how many samples are in training, validation and test. Empty unless the target is a class.
std::vector<std::array<int64_t, 3>> classCounts(const Dataset& dataset);

}  // namespace espalier
