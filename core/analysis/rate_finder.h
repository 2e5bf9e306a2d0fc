// Looks for a good learning rate, by raising it at each of a few steps until the loss climbs.
#pragma once

#include "core/data/dataset.h"
#include "core/model/device.h"

namespace espalier {

struct RateSweep {
    /// For each step: its rate, and the loss that followed it, smoothed over its neighbours.
    Numbers rates, losses;
    /// A tenth of the rate with the least loss, to one digit. None if the loss never fell.
    std::optional<double> suggestion;
};

/// It starts from fresh weights but for those of `start`, and writes nothing.
RateSweep sweepRates(const Project& project, const Dataset& dataset, const NamedArrays& start,
                     const Device& device, const OnProgress& onProgress = {});

}  // namespace espalier
