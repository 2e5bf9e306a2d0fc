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

    /// State that is shaped like the parameter and starts at zero.
    Tensor memory(std::string_view part) const;
    /// Gives a memory its value for the next step, and returns that.
    Tensor keep(Tensor memory, Tensor value) const;
};

struct OptimizerDefinition {
    std::string type;
    std::string help;
    std::vector<Setting> settings;
    /// Returns the new parameter.
    Tensor (*update)(const UpdateSite&);
};

const std::vector<OptimizerDefinition>& optimizerCatalogue();
const OptimizerDefinition& optimizerDefinition(std::string_view type);

}  // namespace espalier
