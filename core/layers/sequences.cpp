// Layers over sequences of [steps, features]. Their parameters are named and laid out as PyTorch's.
#include <cmath>

#include "core/layers/catalogue.h"

namespace espalier {
namespace {

constexpr const char* kSequence = "a sequence of [steps, features]";
constexpr int64_t kMostSteps = 4096;

Tensor attentionLayer(const LayerContext& layer) {
    layer.requireRank(2, kSequence);
    const int64_t width = layer.sample()[1];
    const int64_t heads = layer.settings.integer("heads");
    const Tensor source = layer.inputs.back();
    if (source.rank() != 3 || source.shape()[2] != width) {
        throw Error("both sequences must have {} features, but {}. Put a dense layer before it.", width,
                    layer.describeInput(1));
    }
    if (width % heads != 0) {
        Integers divisors;
        for (int64_t divisor = 1; divisor <= std::min<int64_t>(width, 64); ++divisor) {
            if (width % divisor == 0) divisors.push_back(divisor);
        }
        throw Error("heads must divide the {} features, but is {}. Choose from {}.", width, heads,
                    toText(divisors));
    }
    const int64_t depth = width / heads;
    const Tensor weights =
        layer.weight("in_proj_weight", {3 * width, width}, std::sqrt(1.5 / static_cast<double>(width)));
    const Tensor biases = layer.parameter("in_proj_bias", {3 * width}, {});
    const auto byHead = [&](Tensor x, int64_t part) {
        const Tensor y =
            linear(x, slice(weights, 0, part * width, width), slice(biases, 0, part * width, width));
        return permute(reshape(y, {kBatch, x.shape()[1], heads, depth}), {0, 2, 1, 3});
    };
    const Tensor queries = byHead(layer.x(), 0);
    const Tensor keys = byHead(source, 1), values = byHead(source, 2);
    const Tensor mask = layer.mask(layer.inputs.size() - 1);
    const Tensor keyMask = mask ? reshape(mask, {kBatch, 1, 1, source.shape()[1]}) : Tensor();
    const Tensor attended = attention(queries, keys, values, keyMask, layer.settings.flag("causal"));
    const Tensor mixed = reshape(permute(attended, {0, 2, 1, 3}), layer.x().shape());
    const Tensor weight = layer.weight("out_proj.weight", {width, width});
    return linear(mixed, weight, layer.parameter("out_proj.bias", {width}, {}));
}

Tensor recur(const LayerContext& layer, int64_t gates, CompositeKind cell) {
    layer.requireRank(2, kSequence);
    if (layer.sample()[0] > kMostSteps) {
        throw Error("it takes at most {} steps, but {}. Pool the sequence first.", kMostSteps,
                    layer.describeInput());
    }
    const int64_t units = layer.width("units");
    const Initializer start{Initializer::Kind::Uniform, 1 / std::sqrt(static_cast<double>(units))};
    const Tensor inputWeight = layer.weight("weight_ih_l0", {gates * units, layer.sample()[1]}, start.value);
    const Tensor hiddenWeight = layer.weight("weight_hh_l0", {gates * units, units}, start.value);
    const Tensor inputBias = layer.parameter("bias_ih_l0", {gates * units}, start);
    const Tensor hiddenBias = layer.parameter("bias_hh_l0", {gates * units}, start);

    const RecurrentWeights weights{inputWeight, hiddenWeight, inputBias, hiddenBias};
    const Tensor mask = layer.mask();
    const bool givesEveryStep = layer.settings.flag("sequence");
    const Tensor outputs = recurrence(cell, layer.x(), weights, givesEveryStep || mask);
    if (givesEveryStep || !mask) return outputs;
    // Padding comes last, so the answer is that of the step where the mask ends.
    const Tensor isLast = equal(reshape(arange(mask, 1), {mask.shape()[1], 1}), sum(mask, {1}) - 1);
    return reshape(sum(outputs * isLast, {1}), {kBatch, units});
}

}  // namespace

LayerDefinitions sequenceLayers() {
    const std::vector recurrent{
        widthSetting("units", 64, "The size of its memory."),
        Setting::flag("sequence", false, "Gives every step's output, not just the last.")};
    return {
        LayerDefinition{
            "attention",
            Family::Learned,
            "Lets each step of a sequence draw on all steps of it, or of a second input.",
            {Setting::integer("heads", 4, 1, 1024, "Separate attentions that share the features."),
             Setting::flag("causal", false, "Hides later steps from earlier ones.")},
            attentionLayer,
            1,
            2}
            .withWeights(),
        LayerDefinition{"position_embedding",
                        Family::Learned,
                        "Adds learnt values to each step of a sequence, or to each cell of an image.",
                        {},
                        [](const LayerContext& layer) {
                            return layer.x() + layer.weight("weight", layer.sample(), 0.02);
                        }}
            .withWeights(),
        LayerDefinition{"lstm", Family::Learned,
                        "Reads a sequence step by step, with a long short-term memory.", recurrent,
                        [](const LayerContext& layer) { return recur(layer, 4, CompositeKind::Lstm); }}
            .withWeights(),
        LayerDefinition{"gru", Family::Learned, "Reads a sequence step by step, with a gated recurrent unit.",
                        recurrent,
                        [](const LayerContext& layer) { return recur(layer, 3, CompositeKind::Gru); }}
            .withWeights(),
    };
}

}  // namespace espalier
