#include "core/layers/padding.h"

#include <bit>
#include <cfloat>

#include "core/graph/composites.h"
#include "core/graph/ops.h"

namespace espalier {

int stepsAxisOf(Tensor mask) { return mask.shape()[2] > 1 ? 2 : 1; }

Tensor maskAlong(const LayerContext& layer, int axis, size_t input) {
    const Tensor mask = layer.mask(input);
    return mask && stepsAxisOf(mask) == axis ? mask : Tensor();
}

Tensor lengthsOf(Tensor mask) { return sum(mask, {stepsAxisOf(mask)}); }

Tensor withLengths(const LayerContext& layer, Tensor y, int axis, Tensor lengths) {
    Shape shape{1, 1, 1};
    shape[axis] = y.shape()[axis];
    layer.network.masks[y.id] =
        less(reshape(arange(y, axis), shape), map(Function::Max, {lengths, scalar(y, 1)}));
    return y;
}

void refusePadding(const LayerContext& layer, int axis, std::string_view what) {
    if (maskAlong(layer, axis))
        throw Error("it cannot {}, since the samples may differ in length. Pool over the steps, or read them "
                    "with an LSTM or a GRU.",
                    what);
}

Tensor sumOver(Tensor x, Tensor mask, const Axes& axes) {
    return sum(mask ? select(mask, x, scalar(x, 0)) : x, axes);
}

Tensor meanOver(Tensor x, Tensor mask, const Axes& axes) {
    if (!mask) return mean(x, axes);
    Axes others = axes;
    std::erase_if(others, [&](int axis) { return mask.shape()[axis] != 1; });
    return sumOver(x, mask, axes) /
           (map(Function::Max, {sum(mask, axes), scalar(x, 1)}) * countAlong(x, others));
}

Tensor belowAll(Tensor x, Tensor mask) { return mask ? select(mask, x, scalar(x, -FLT_MAX / 4)) : x; }

Tensor maxOver(Tensor x, Tensor mask, const Axes& axes) {
    return reduce(Reduction::Max, belowAll(x, mask), axes);
}

Tensor reversedSteps(Tensor x, Tensor mask) {
    const int64_t steps = x.shape()[1];
    x = slice(x, 1, steps - 1, steps, -1);
    if (!mask) return x;
    // The padding now comes first. Each sample is rolled past its own, by powers of two.
    Tensor rest = static_cast<double>(steps) - lengthsOf(mask);
    for (auto reach = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(steps - 1))); reach > 0;
         reach /= 2) {
        const Tensor rolls = less(scalar(x, static_cast<double>(reach) - 0.5), rest);
        x = select(rolls, concat({slice(x, 1, reach, steps - reach), slice(x, 1, 0, reach)}, 1), x);
        rest = rest - rolls * static_cast<double>(reach);
    }
    return x;
}

Tensor withPaddingCleared(NetworkContext& network, Tensor x, const LayerDefinition& definition) {
    const bool mixes = definition.family == Family::Learned || definition.family == Family::Pooling ||
                       definition.family == Family::Shaping || definition.type == "matmul";
    const auto found = network.masks.find(x.id);
    if (!mixes || found == network.masks.end()) return x;
    const Tensor cleared = select(found->second, x, scalar(x, 0));
    network.masks[cleared.id] = found->second;
    return cleared;
}

void passMaskOn(const LayerContext& layer, const LayerDefinition& definition, Tensor output) {
    const bool mayMoveSteps = definition.type == "reshape" || definition.type == "permute";
    if (output.rank() != 3 || mayMoveSteps) return;
    const size_t sources =
        definition.hasParameters ? std::min<size_t>(1, layer.inputs.size()) : layer.inputs.size();
    for (size_t input = 0; input < sources; ++input) {
        if (const Tensor mask = layer.mask(input);
            mask && mask.shape()[stepsAxisOf(mask)] == output.shape()[stepsAxisOf(mask)])
            layer.network.masks.emplace(output.id, mask);
    }
}

}  // namespace espalier
