// Dynamic loss scaling, as operations. Gradients are computed from a multiple of the loss, so that small
// ones survive in f16. A step in which they overflow is skipped, and the multiple is halved.
#pragma once

#include "core/graph/program.h"

namespace espalier {

constexpr const char* kLossScaleState = "loss_scale.factor";
constexpr const char* kSkippedStepsState = "loss_scale.skipped_steps";

class LossScale {
public:
    /// Declares its states, which checkpoints keep with the optimiser's.
    explicit LossScale(Program& program);

    Tensor applied(Tensor loss) const;
    Tensor removed(Tensor gradient) const;
    /// Zero while a smaller factor may yet cure an overflow, and after that `squaredGradients`.
    Tensor incurableOverflow(Tensor squaredGradients) const;
    /// An optimiser counts only the steps that it takes.
    Tensor updatesAmong(Tensor steps) const;
    /// Call it once the optimiser's assignments are made.
    void skipOnOverflow(Tensor squaredGradients) const;

private:
    Program& program_;
    Tensor factor_, steadySteps_, skippedSteps_;
};

}  // namespace espalier
