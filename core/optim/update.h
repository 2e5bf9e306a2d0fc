// Adds gradients, the optimiser's update and the check for NaN to a program.
#pragma once

#include <functional>
#include <set>

#include "core/base/setting.h"
#include "core/graph/program.h"

namespace espalier {

/// Each limit and penalty is off at zero.
struct UpdateRules {
    std::function<Choice(const StateSpec&)> optimizerOf;
    double l1 = 0, l2 = 0;
    double clipValue = 0, clipNorm = 0, clipWeights = 0;
    /// About how many steps the running average of each parameter spans. It has none at 0.
    int64_t averagedSteps = 0;
    /// If given, it may replace the gradients, the new statistics and what else the update takes from the
    /// batch.
    std::function<void(const std::vector<Tensor*>&)> allReduce;
    /// The layers that have others with weights both before and after them.
    std::set<int> hiddenLayers;
};

/// A gradient gets its penalties, is clipped by value and then by norm, and goes to the optimiser.
/// If the program's precision is f16, the loss is scaled.
void addUpdate(Program& program, Tensor loss, const UpdateRules& rules);

}  // namespace espalier
