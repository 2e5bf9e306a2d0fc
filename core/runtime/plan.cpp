#include "core/runtime/plan.h"

namespace espalier {

const Shape& sideOf(const Kernel& convolution, op::ConvSide side) {
    const op::ConvSide result = std::get<op::Conv>(convolution.op).result;
    if (side == result) return convolution.outputs[0].shape;
    return convolution.inputs[static_cast<size_t>(side) - (side > result ? 1 : 0)].shape;
}

Strides Operand::stridesOver(const Shape& full) const {
    Strides result = broadcastStrides(shape, full);
    for (size_t back = 0; back < strides.size(); ++back) {
        if (result.rbegin()[back] != 0) result.rbegin()[back] = strides.rbegin()[back];
    }
    return result;
}

double Plan::bytes() const {
    auto total = static_cast<double>(arenaBytes);
    for (const Buffer& buffer : buffers) {
        if (buffer.kind != Buffer::Kind::Temporary) total += static_cast<double>(buffer.bytes());
    }
    return total;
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
