// Layers over sequences of [steps, features]. Their parameters are named and laid out as PyTorch's.
#include <cmath>

#include "core/layers/catalogue.h"

namespace espalier {
namespace {

constexpr const char* kSequence = "a sequence of [steps, features]";
constexpr int64_t kMostSteps = 4096;

Tensor attention(const LayerContext& layer) {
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
    Tensor scores = matmul(queries, byHead(source, 1), {.transposeRight = true}) *
                    (1 / std::sqrt(static_cast<double>(depth)));
    if (layer.settings.flag("causal")) {
        const Tensor later = less(reshape(places(scores, 2), {scores.shape()[2], 1}), places(scores, 3));
        scores = select(later, like(scores, -INFINITY), scores);
    }
    const Tensor shares = softmax(scores, 3);
    const Tensor mixed = reshape(permute(matmul(shares, byHead(source, 2)), {0, 2, 1, 3}), layer.x().shape());
    const Tensor weight = layer.weight("out_proj.weight", {width, width});
    return linear(mixed, weight, layer.parameter("out_proj.bias", {width}, {}));
}

/// By halves, since the gradient of each slice is as large as what it was cut from.
void cutIntoSteps(Tensor sequence, std::vector<Tensor>& steps) {
    const int64_t count = sequence.shape()[1];
    if (count == 1) {
        steps.push_back(reshape(sequence, {kBatch, sequence.shape()[2]}));
        return;
    }
    cutIntoSteps(slice(sequence, 1, 0, count / 2), steps);
    cutIntoSteps(slice(sequence, 1, count / 2, count - count / 2), steps);
}

struct Memory {
    Tensor hidden, cell;
};

/// From the step's own share of all gates, the hidden state's share, and the memory so far.
using Cell = Memory (*)(Tensor own, Tensor carried, const Memory& before);

Tensor gate(Tensor gates, int64_t place, const Memory& memory) {
    const int64_t units = memory.hidden.shape()[1];
    return slice(gates, 1, place * units, units);
}

Memory lstmCell(Tensor own, Tensor carried, const Memory& before) {
    const Tensor gates = own + carried;
    const Tensor kept = sigmoid(gate(gates, 1, before)) * before.cell;
    const Tensor opened = sigmoid(gate(gates, 0, before));
    const Tensor cell = kept + opened * tanh(gate(gates, 2, before));
    const Tensor shown = sigmoid(gate(gates, 3, before));
    return {shown * tanh(cell), cell};
}

Memory gruCell(Tensor own, Tensor carried, const Memory& before) {
    const Tensor gates = own + carried;
    const Tensor reset = sigmoid(gate(gates, 0, before));
    const Tensor recalled = reset * gate(carried, 2, before);
    const Tensor fresh = tanh(gate(own, 2, before) + recalled);
    const Tensor update = sigmoid(gate(gates, 1, before));
    return {fresh + update * (before.hidden - fresh), {}};
}

Tensor recur(const LayerContext& layer, int64_t gates, Cell cell) {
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

    std::vector<Tensor> steps;
    cutIntoSteps(linear(layer.x(), inputWeight, inputBias), steps);
    const Tensor zeros = broadcast(like(layer.x(), 0), {kBatch, units});
    Memory memory{zeros, zeros};
    for (Tensor& step : steps) {
        memory = cell(step, linear(memory.hidden, hiddenWeight, hiddenBias), memory);
        step = reshape(memory.hidden, {kBatch, 1, units});
    }
    return layer.settings.flag("sequence") ? concat(steps, 1) : memory.hidden;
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
            attention,
            1,
            2}
            .withWeights(),
        LayerDefinition{"lstm", Family::Learned,
                        "Reads a sequence step by step, with a long short-term memory.", recurrent,
                        [](const LayerContext& layer) { return recur(layer, 4, lstmCell); }}
            .withWeights(),
        LayerDefinition{"gru", Family::Learned, "Reads a sequence step by step, with a gated recurrent unit.",
                        recurrent, [](const LayerContext& layer) { return recur(layer, 3, gruCell); }}
            .withWeights(),
    };
}

}  // namespace espalier
