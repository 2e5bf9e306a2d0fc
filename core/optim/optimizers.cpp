#include "core/optim/optimizers.h"

#include <cmath>

#include "core/graph/ops.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

/// 1 - beta^step, without the cancellation that subtracting would bring.
Tensor biasCorrection(Tensor step, double beta) { return -map(Function::Expm1, {step * std::log(beta)}); }

Tensor sgd(const UpdateSite& s) {
    const double decay = s.settings.number("weight_decay");
    const double momentum = s.settings.number("momentum");
    const Tensor stepSize = -s.rate;
    Tensor direction = decay == 0 ? s.gradient : s.parameter * decay + s.gradient;
    if (momentum != 0) {
        const Tensor velocity = s.memory("velocity");
        direction = s.keep(velocity, velocity * momentum + direction);
    }
    return direction * stepSize + s.parameter;
}

Tensor adamw(const UpdateSite& s) {
    const double beta1 = s.settings.number("beta1");
    const double beta2 = s.settings.number("beta2");
    // Scalars come first, so that all that follows can be one pass over the parameter.
    const Tensor correction = sqrt(biasCorrection(s.step, beta2));
    const Tensor stepSize = -s.rate * correction / biasCorrection(s.step, beta1);
    const Tensor epsilon = correction * s.settings.number("epsilon");
    const Tensor shrink = 1 - s.rate * s.settings.number("weight_decay");

    const Tensor first = s.memory("first_moment");
    const Tensor second = s.memory("second_moment");
    const Tensor mean = s.keep(first, first * beta1 + s.gradient * (1 - beta1));
    const Tensor square = s.keep(second, second * beta2 + s.gradient * s.gradient * (1 - beta2));
    return s.parameter * shrink + mean / (sqrt(square) + epsilon) * stepSize;
}

}  // namespace

Tensor UpdateSite::memory(std::string_view part) const {
    return program.declare(fmt::format("{}.{}", name, part), {parameter.shape(), StateSpec::Role::Optimizer});
}

Tensor UpdateSite::keep(Tensor memory, Tensor value) const {
    return program.assignments[memory.node().as<op::State>()->name] = value;
}

const std::vector<OptimizerDefinition>& optimizerCatalogue() {
    static const std::vector<OptimizerDefinition> kCatalogue{
        {"adamw",
         "Adapts the step to each weight, and decays weights apart from their gradients.",
         {Setting::number("weight_decay", 0.01, 0, 10,
                          "How fast weights shrink, as a share of the learning rate."),
          Setting::number("beta1", 0.9, 0, 0.99999, "How much of the gradient's mean is kept at each step."),
          Setting::number("beta2", 0.999, 0, 0.99999, "How much of its mean square is kept at each step."),
          Setting::number("epsilon", 1e-8, 1e-20, 1, "Keeps the divisor away from zero.")},
         adamw},
        {"sgd",
         "Steps down the gradient.",
         {Setting::number("momentum", 0, 0, 0.99999, "How much of the last step is kept."),
          Setting::number("weight_decay", 0, 0, 10, "Adds this multiple of each weight to its gradient.")},
         sgd},
    };
    return kCatalogue;
}

const OptimizerDefinition& optimizerDefinition(std::string_view type) {
    return findType(optimizerCatalogue(), type, "optimiser");
}

}  // namespace espalier
