#include "core/cpu/composites/catalogue.h"

#include <algorithm>

namespace espalier::cpu {
namespace {

using enum CompositeKind;

template <int64_t Cost>
int64_t forEachElement(const Kernel& kernel) {
    return Cost * elementCount(kernel.outputs[0].shape);
}

int64_t costOfLists(const Kernel& kernel) {
    return 2 * elementCount(kernel.inputs[0].shape) * kernel.outputs[0].shape[1];
}
int64_t costOfRows(const Kernel& kernel) { return 8 * elementCount(kernel.inputs[0].shape); }

template <int64_t Products>
int64_t costOfAttention(const Kernel& kernel) {
    const Shape& queries = kernel.inputs[0].shape;
    return elementCount(queries) / queries[3] * kernel.inputs[1].shape[1] * (Products * queries[3] / 2 + 20);
}

int64_t costOfRecurrence(const Kernel& kernel) {
    const Shape& sequence = kernel.inputs[0].shape;
    const Shape& hidden = kernel.inputs[2].shape;
    return sequence[0] * sequence[1] * hidden[0] * ((sequence[2] + hidden[1]) / 2 + 16);
}

Cut bySample(const Kernel& kernel) {
    return {std::vector(kernel.inputs.size(), Use::Part), std::vector(kernel.outputs.size(), Use::Part)};
}

/// The scale and the shift are the second and third operand, and so are their gradients.
Cut cutOfLayerNorm(const Kernel& kernel) {
    Cut cut = bySample(kernel);
    cut.inputs[1] = cut.inputs[2] = Use::Whole;
    std::fill(cut.outputs.begin() + 1, cut.outputs.end(), Use::Summed);
    return cut;
}

constexpr auto kCompositeKernels = std::to_array<CompositeKernel>({
    {LayerNorm, prepareLayerNorm, forEachElement<8>, cutOfLayerNorm},
    {LayerNormGradient, prepareLayerNorm, forEachElement<20>, cutOfLayerNorm},
    {Gelu, prepareGelu, forEachElement<24>, bySample},
    {GeluGradient, prepareGelu, forEachElement<28>, bySample},
    {Attention, prepareAttention, costOfAttention<2>, bySample},
    {AttentionGradient, prepareAttention, costOfAttention<5>, bySample},
    {Lstm, prepareRecurrence, costOfRecurrence},
    {LstmGradient, prepareRecurrence, costOfRecurrence},
    {Gru, prepareRecurrence, costOfRecurrence},
    {GruGradient, prepareRecurrence, costOfRecurrence},
    {AdamW, prepareAdamW, forEachElement<30>},
    {RowAdamax, prepareRowAdamax, costOfRows},
    {IndexLists, prepareIndexLists, forEachElement<4>, bySample},
    {TouchedRows, prepareTouchedRows, costOfLists},
});

}  // namespace

const CompositeKernel& kernelOf(CompositeKind kind) {
    return *std::ranges::find(kCompositeKernels, kind, &CompositeKernel::kind);
}

std::vector<CompositeKind> keptComposites() {
    std::vector<CompositeKind> kinds(kCompositeKernels.size());
    std::ranges::transform(kCompositeKernels, kinds.begin(), &CompositeKernel::kind);
    return kinds;
}

HostKernel prepare(const op::Composite& op, const Request& request) {
    return kernelOf(op.kind).prepare(op, request);
}

}  // namespace espalier::cpu
