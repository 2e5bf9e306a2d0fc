// A run's weights as they were along its way. Training repeats itself, so they are made again, not stored.
#pragma once

#include "core/train/run_record.h"

namespace espalier {

/// From 1 to the run's last. They crowd at the start, where most changes, and are fewer for a large network.
Integers replayedSteps(const RunRecord& run);

/// Trains the run again in memory, and hands over its weights after each of those steps.
void replay(const RunRecord& run, const Dataset& dataset, const OnProgress& onProgress,
            const std::function<void(int64_t step, NamedArrays weights)>& take);

}  // namespace espalier
