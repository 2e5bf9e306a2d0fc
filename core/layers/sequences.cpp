// Layers over sequences of [steps, features]. Their parameters are named and laid out as PyTorch's.
#include <cmath>

#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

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
    const Tensor mask = maskAlong(layer, 1, layer.inputs.size() - 1);
    const Tensor keyMask = mask ? reshape(mask, {kBatch, 1, 1, source.shape()[1]}) : Tensor();
    const Tensor attended = attention(queries, keys, values, keyMask, layer.settings.flag("causal"));
    const Tensor mixed = reshape(permute(attended, {0, 2, 1, 3}), layer.x().shape());
    const Tensor weight = layer.weight("out_proj.weight", {width, width});
    return linear(mixed, weight, layer.parameter("out_proj.bias", {width}, {}));
}

/// One direction of one layer of a stack. `ending` is that of its parameters' names.
Tensor readSteps(const LayerContext& layer, CompositeKind cell, Tensor x, const std::string& ending,
                 bool givesEveryStep) {
    const int64_t units = layer.width("units"), width = (cell == CompositeKind::Lstm ? 4 : 3) * units;
    const Initializer start{Initializer::Kind::Uniform, 1 / std::sqrt(static_cast<double>(units))};
    const RecurrentWeights weights{layer.weight("weight_ih_" + ending, {width, x.shape()[2]}, start.value),
                                   layer.weight("weight_hh_" + ending, {width, units}, start.value),
                                   layer.parameter("bias_ih_" + ending, {width}, start),
                                   layer.parameter("bias_hh_" + ending, {width}, start)};
    const Tensor mask = maskAlong(layer, 1);
    const Tensor outputs = recurrence(cell, x, weights, givesEveryStep || mask);
    if (givesEveryStep || !mask) return outputs;
    // Padding comes last, so the answer is that of the step where the mask ends.
    const Tensor isLast = equal(reshape(arange(mask, 1), {mask.shape()[1], 1}), lengthsOf(mask) - 1);
    return reshape(sum(outputs * isLast, {1}), {kBatch, units});
}

Tensor recur(const LayerContext& layer, CompositeKind cell) {
    layer.requireRank(2, kSequence);
    if (layer.sample()[0] > kMostSteps) {
        throw Error("it takes at most {} steps, but {}. Pool the sequence first.", kMostSteps,
                    layer.describeInput());
    }
    const Tensor mask = maskAlong(layer, 1);
    Tensor x = layer.x();
    for (int64_t level = 0, levels = layer.settings.integer("layers"); level < levels; ++level) {
        const bool givesEveryStep = level + 1 < levels || layer.settings.flag("sequence");
        std::vector directions{readSteps(layer, cell, x, fmt::format("l{}", level), givesEveryStep)};
        if (layer.settings.flag("bidirectional")) {
            const Tensor back = readSteps(layer, cell, reversedSteps(x, mask),
                                          fmt::format("l{}_reverse", level), givesEveryStep);
            directions.push_back(givesEveryStep ? reversedSteps(back, mask) : back);
        }
        x = concat(directions, directions.front().rank() - 1);
    }
    return x;
}

Tensor positionEmbedding(const LayerContext& layer) {
    const int64_t steps = layer.settings.integer("steps");
    if (steps == 0) return layer.x() + layer.weight("weight", layer.sample(), 0.02);
    layer.requireRank(2, kSequence);
    if (layer.sample()[0] > steps)
        throw Error("it has values for {} steps, but {}.", steps, layer.describeInput());
    return layer.x() +
           slice(layer.weight("weight", {steps, layer.sample()[1]}, 0.02), 0, 0, layer.sample()[0]);
}

}  // namespace

LayerDefinitions sequenceLayers() {
    const std::vector recurrent{
        widthSetting("units", 64, "The size of its memory."),
        Setting::flag("sequence", false, "Gives every step's output, not just the last."),
        Setting::integer("layers", 1, 1, 8, "How many are stacked, each reading the one before."),
        Setting::flag("bidirectional", false,
                      "Also reads from the end to the start, and joins both outputs.")};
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
                        {Setting::integer("steps", 0, 0, 100'000,
                                          "How many steps it has values for, of which a sequence takes the "
                                          "first. With 0, as many as its input has.")},
                        positionEmbedding}
            .withWeights(),
        LayerDefinition{"lstm", Family::Learned,
                        "Reads a sequence step by step, with a long short-term memory.", recurrent,
                        [](const LayerContext& layer) { return recur(layer, CompositeKind::Lstm); }}
            .withWeights(),
        LayerDefinition{"gru", Family::Learned, "Reads a sequence step by step, with a gated recurrent unit.",
                        recurrent, [](const LayerContext& layer) { return recur(layer, CompositeKind::Gru); }}
            .withWeights(),
    };
}

}  // namespace espalier
