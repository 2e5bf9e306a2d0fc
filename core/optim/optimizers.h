// Optimisers, each written as operations so that it runs on every backend.
#pragma once

#include "core/base/setting.h"
#include "core/graph/program.h"

namespace espalier {

/// Scalar inputs, so that one compiled step serves a whole run. Steps count from 1.
constexpr const char* kLearningRateInput = "step.learning_rate";
constexpr const char* kStepInput = "step.number";

/// What an optimiser sees of one parameter.
struct UpdateSite {
    Program& program;
    std::string name;
    Settings settings;
    Tensor parameter, gradient, rate, step;
    /// The penalties, for an optimiser that adds them itself.
    double l1 = 0, l2 = 0;
    /// Layers with weights lie both before and after its own.
    bool isHidden = false;

    /// State that starts at zero.
    Tensor memory(std::string_view part, const Shape& shape) const;
    Tensor memory(std::string_view part) const { return memory(part, parameter.shape()); }
    /// Gives a memory its value for the next step, and returns that.
    Tensor keep(Tensor memory, Tensor value) const;
};

struct OptimizerDefinition {
    std::string type;
    std::string help;
    std::vector<Setting> settings;
    /// Returns the new parameter.
    Tensor (*update)(const UpdateSite&);
    /// Added to the gradient beforehand, they would reach the weights that it wants to leave alone.
    bool addsPenalties = false;
};

const std::vector<OptimizerDefinition>& optimizerCatalogue();
const OptimizerDefinition& optimizerDefinition(std::string_view type);

}  // namespace espalier
