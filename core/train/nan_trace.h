// Finds the layer in which a NaN or an infinity began.
#pragma once

#include "core/steps/stepper.h"

namespace espalier {

struct NanSource {
    /// "the output of log "logs""
    std::string what;
    /// Empty if none can be blamed.
    std::string layer;
};

/// Replays the step that follows `step` finished ones, which the stepper's backend has refused.
NanSource traceNan(Stepper& stepper, const Project& project, int64_t step);

/// For an epoch whose score is not finite. If every output is, the sum of the losses has overflowed.
NanSource traceValidation(Stepper& stepper, const Project& project, const TrainingData& data);

/// Among weights, or an optimiser's memory of them. It says nothing if all are finite.
NanSource findNan(const NamedArrays& states, const Project& project, const Schema& schema);

}  // namespace espalier
