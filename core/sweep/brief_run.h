// Trains a project in memory for a few seconds, to judge its design. It writes nothing, and never reads the
// test set.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct BriefRun {
    struct Look {
        /// With a fraction, if it was taken within one.
        double epoch;
        Score training, validation;
    };

    /// With the weights of the best look.
    Model model;
    /// Those that it is judged on: the validation set, or some of a large one.
    Rows rows;
    std::vector<Look> looks;
    size_t bestLook = 0;
    int64_t steps = 0, plannedSteps = 0;
    /// The time was too short for the project's plan, so its schedule was gone through in fewer steps.
    bool wasHurried = false;
};

/// While the plan fits in `seconds`, the steps are those of a real run on that device. `onLook` sees the run
/// so far. Throws if there is no validation set, or if the loss turns NaN.
BriefRun trainBriefly(const Project& project, const Dataset& dataset, const Device& device, double seconds,
                      const OnProgress& onProgress = {},
                      const std::function<void(const BriefRun&)>& onLook = {});

}  // namespace espalier
