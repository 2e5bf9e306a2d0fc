// Times the step that training runs, batch gather included.
#pragma once

#include "core/steps/stepper.h"

namespace espalier {

struct Timing {
    /// From nothing to the end of the first step: building, compiling and starting weights.
    double firstStepSeconds;
    /// The median over blocks of about a fifth of a second.
    double stepSeconds;
    int64_t batch;
};

Timing timeSteps(const Project& project, const TrainingData& data, const OpenBackend& open, double seconds);

}  // namespace espalier
