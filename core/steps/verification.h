// Before a device is trusted with a network, it takes one small step of it beside another device.
#pragma once

#include "core/samples/samples.h"

namespace espalier {

struct VerificationStep {
    Program program;
    /// States that are not among these get their starting values.
    const NamedArrays& weights;
    const Samples& samples;
    /// The first few are used.
    std::span<const int32_t> rows;
};

/// Says what `tested` computes differently from `trusted`; empty if they agree.
std::string differenceIn(VerificationStep step, const OpenBackend& tested, const OpenBackend& trusted);

}  // namespace espalier
