// Before a device is trusted with a network, it takes one step of it beside another device.
#pragma once

#include "core/steps/stepper.h"

namespace espalier {

struct VerificationStep {
    Program program;
    /// States that are not among these get their starting values.
    NamedArrays weights;
    /// One batch. Generated kernels have their sizes as literals, so it has the size that the real ones have.
    Samples batch;
    Augmentation augmentation;
};

/// The first batch of a run.
VerificationStep trainingStepOf(const Project& project, const TrainingData& data);

/// Says what `tested` computes differently from `trusted`; empty if they agree.
std::string differenceIn(VerificationStep step, const OpenBackend& tested, const OpenBackend& trusted);

}  // namespace espalier
