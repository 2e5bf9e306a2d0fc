#include "core/optim/loss_scale.h"

#include "core/graph/ops.h"

namespace espalier {
namespace {

constexpr const char* kSteadyStepsState = "loss_scale.steady_steps";
constexpr double kFirstFactor = 0x1p16, kLeastFactor = 1, kMostFactor = 0x1p24;
constexpr double kStepsBeforeDoubling = 2000;

Tensor declareScalar(Program& program, const std::string& name, double first) {
    return reshape(program.declare(name, {{1}, StateSpec::Role::Optimizer, {.value = first}}), {});
}

}  // namespace

LossScale::LossScale(Program& program)
    : program_(program),
      factor_(declareScalar(program, kLossScaleState, kFirstFactor)),
      steadySteps_(declareScalar(program, kSteadyStepsState, 0)),
      skippedSteps_(declareScalar(program, kSkippedStepsState, 0)) {}

Tensor LossScale::applied(Tensor loss) const { return loss * factor_; }
Tensor LossScale::removed(Tensor gradient) const { return gradient * (1 / factor_); }
Tensor LossScale::updatesAmong(Tensor steps) const { return steps - skippedSteps_; }

Tensor LossScale::incurableOverflow(Tensor squaredGradients) const {
    return select(less(scalar(factor_, kLeastFactor), factor_), scalar(factor_, 0), squaredGradients);
}

void LossScale::skipOnOverflow(Tensor squaredGradients) const {
    const Tensor finite = map(Function::IsFinite, {squaredGradients});
    for (auto& [name, value] : program_.assignments) {
        const StateSpec& spec = program_.states.at(name);
        if (spec.role == StateSpec::Role::Statistic) continue;  // The forward pass was sound.
        program_.graph->setLayer(spec.layer);
        value = select(finite, value, state(*program_.graph, name, spec.shape));
    }
    program_.graph->setLayer(kNoLayer);
    const Tensor steady = (steadySteps_ + 1) * finite;
    const Tensor early = less(steady, scalar(steady, kStepsBeforeDoubling));
    const Tensor factor = select(finite, select(early, factor_, factor_ * 2), factor_ * 0.5);
    program_.assignments[kLossScaleState] = reshape(clamp(factor, kLeastFactor, kMostFactor), {1});
    program_.assignments[kSteadyStepsState] = reshape(steady * early, {1});
    program_.assignments[kSkippedStepsState] = reshape(skippedSteps_ + (1 - finite), {1});
}

}  // namespace espalier
