#include "core/cpu/planning/work.h"

#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/functions.h"

namespace espalier::cpu {
namespace {

int64_t cost(const FusedKernel& fused, const Kernel& kernel) {
    auto each = static_cast<int64_t>(kernel.inputs.size() + kernel.outputs.size());
    for (const FusedKernel::Instruction& instruction : fused.code)
        each += definitionOf(instruction.function).cost;
    return elementCount(fused.shape) * each;
}

int64_t cost(const op::Matmul& op, const Kernel& kernel) {
    const Shape& result = kernel.outputs[0].shape;
    const int64_t depth = kernel.inputs[0].shape.rbegin()[op.transposeLeft ? 1 : 0];
    return elementCount(result) / result.back() * roundUp(result.back(), kMostLanes) * depth / 2;
}

int64_t cost(const op::Conv& op, const Kernel& kernel) {
    const Shape& weight = sideOf(kernel, op::ConvSide::Weight);
    const Shape& output = sideOf(kernel, op::ConvSide::Output);
    const int64_t indices = op.winograd
                                ? divideUp(output[1], kWinogradTile) * divideUp(output[2], kWinogradTile)
                                : output[1] * output[2];
    return output[0] * indices * elementCount(weight) / 2 + elementCount(output);
}

int64_t cost(const op::SparseAffine&, const Kernel& kernel) {
    return elementCount(kernel.inputs[0].shape) * kernel.outputs[0].shape[1];
}

int64_t cost(const op::ScatterAdd&, const Kernel& kernel) {
    const Shape& table = kernel.outputs[0].shape;
    return (elementCount(kernel.inputs[0].shape) + table[0]) * table[1];
}

int64_t cost(const op::Random&, const Kernel& kernel) { return 8 * elementCount(kernel.outputs[0].shape); }

int64_t cost(const op::Composite& op, const Kernel& kernel) { return kernelOf(op.kind).cost(kernel); }

int64_t cost(const Pipeline& pipeline, const Kernel&) {
    int64_t total = 0;
    for (const Kernel& member : pipeline.kernels) total += costOf(member);
    return total;
}

/// The rest do little more than move their operands.
template <class Other>
int64_t cost(const Other&, const Kernel& kernel) {
    return 2 * (elementCount(kernel.inputs[0].shape) + elementCount(kernel.outputs[0].shape));
}

}  // namespace

int64_t costOf(const Kernel& kernel) {
    return std::visit([&](const auto& op) { return cost(op, kernel); }, kernel.op);
}

}  // namespace espalier::cpu
