#include "core/runtime/plan.h"

namespace espalier {

const Shape& sideOf(const Kernel& convolution, op::ConvSide side) {
    const op::ConvSide result = std::get<op::Conv>(convolution.op).result;
    if (side == result) return convolution.outputs[0].shape;
    return convolution.inputs[static_cast<size_t>(side) - (side > result ? 1 : 0)].shape;
}

std::vector<BufferId> Plan::keptBuffers() const {
    std::vector<BufferId> kept;
    for (const auto* group : {&outputs, &totals, &gradients}) {
        for (const auto& [name, operand] : *group) kept.push_back(operand.buffer);
    }
    if (guard) kept.push_back(guard->buffer);
    return kept;
}

}  // namespace espalier
