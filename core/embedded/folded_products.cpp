#include "core/embedded/folded_products.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/graph/ops.h"

namespace espalier {
namespace {

bool isComposite(const Node& node, CompositeKind kind) {
    const auto* op = node.as<op::Composite>();
    return op != nullptr && op->kind == kind;
}

const Node& behindReshape(const Graph& graph, NodeId id) {
    return graph[id].as<op::Reshape>() != nullptr ? graph[graph[id].inputs[0]] : graph[id];
}

std::optional<double> evenValue(const Node& node) {
    const auto* op = node.as<op::Constant>();
    if (op == nullptr || std::ranges::min(op->values) != std::ranges::max(op->values)) return std::nullopt;
    return op->values.front();
}

bool areStored(const Graph& graph, const Node& node) {
    return std::ranges::all_of(std::span(node.inputs).subspan(1), [&](NodeId id) {
        return behindReshape(graph, id).as<op::State>() != nullptr || evenValue(graph[id]);
    });
}

Numbers storedValues(const Graph& graph, NodeId id, const NamedArrays& weights) {
    const auto* state = behindReshape(graph, id).as<op::State>();
    Numbers values(elementCount(graph[id].shape), evenValue(graph[id]).value_or(0));
    if (state != nullptr) std::ranges::copy(weights.at(state->name).values, values.begin());
    return values;
}

/// The range of the result then does its work.
bool clampsAroundZero(const Graph& graph, const Node& node) {
    const auto* op = node.as<op::Map>();
    if (op == nullptr || op->function != Function::Clamp)
        return op != nullptr && op->function == Function::Relu;
    return evenValue(graph[node.inputs[1]]).value_or(1) <= 0 &&
           evenValue(graph[node.inputs[2]]).value_or(-1) >= 0;
}

}  // namespace

std::optional<FoldedProduct> foldedProductAt(const Graph& graph, NodeId id,
                                             const std::vector<std::vector<NodeId>>& readers) {
    const Node& product = graph[id];
    const bool isConvolution = isComposite(product, CompositeKind::Convolution);
    const bool isDense = isComposite(product, CompositeKind::Linear),
               isNorm = isComposite(product, CompositeKind::FrozenBatchNorm) && product.shape.size() == 4;
    if ((!isConvolution && !isDense && !isNorm) || !areStored(graph, product)) return std::nullopt;
    FoldedProduct folded =
        isNorm ? FoldedProduct{.product = id,
                               .followers = {id},
                               .hasNoWeights = true,
                               .window = {.groups = product.shape[1]},
                               .weightShape = {product.shape[1], 1, 1, 1}}
               : FoldedProduct{.product = id,
                               .isDense = isDense,
                               .hasNoWeights = evenValue(graph[product.inputs[1]]).has_value(),
                               .window = product.as<op::Composite>()->window,
                               .weightShape = graph[product.inputs[1]].shape};
    const bool hasChannelsFirst = !isDense || product.shape.size() == 2;
    while (readers[folded.end()].size() == 1 && readers[folded.end()].front() != kNoNode) {
        const NodeId next = readers[folded.end()].front();
        const Node& node = graph[next];
        if (node.inputs.front() != folded.end() || elementCount(node.shape) != elementCount(product.shape))
            break;
        const auto* op = node.as<op::Map>();
        const bool keepsChannels = hasChannelsFirst && node.shape.size() > 1 &&
                                   node.shape[0] == product.shape[0] && node.shape[1] == product.shape[1];
        const bool scales = (op != nullptr && op->function == Function::Multiply) ||
                            (keepsChannels && isComposite(node, CompositeKind::FrozenBatchNorm));
        const bool clamps = clampsAroundZero(graph, node);
        const bool isStored =
            scales && (op != nullptr ? evenValue(graph[node.inputs[1]]).has_value() : areStored(graph, node));
        const bool reshapes = keepsChannels && node.as<op::Reshape>() != nullptr;
        if (!clamps && !reshapes && !isStored) break;
        folded.followers.push_back(next);
        if (clamps) break;
    }
    return folded;
}

WeightLevels weightLevelsOf(const Graph& graph, const FoldedProduct& folded, const NamedArrays& weights,
                            double inputStep, const ChannelScales& scales) {
    const Node& product = graph[folded.product];
    const Shape& shape = folded.weightShape;
    const bool isNorm = isComposite(product, CompositeKind::FrozenBatchNorm);
    const int64_t outputs = shape[0], depth = elementCount(shape) / outputs;
    WeightLevels made{{shape}, Numbers(outputs), Numbers(outputs), Numbers(outputs)};
    if (weights.empty()) {
        // Equal lists would be stored once.
        RandomSequence random(folded.product);
        for (double& step : made.steps) step = 0.01 + 0.01 * random.uniform();
        for (double& bias : made.biases) bias = static_cast<double>(random.below(1000));
        return made;
    }
    Numbers factors(outputs, 1), biases = product.inputs.size() > 2 && !isNorm
                                              ? storedValues(graph, product.inputs[2], weights)
                                              : Numbers(outputs);
    for (const NodeId id : folded.followers) {
        const Node& node = graph[id];
        if (node.inputs.size() == 1 || clampsAroundZero(graph, node)) continue;
        std::vector<Numbers> given;
        for (const NodeId input : std::span(node.inputs).subspan(1))
            given.push_back(storedValues(graph, input, weights));
        const auto* norm = node.as<op::Composite>();
        for (int64_t out = 0; out < outputs; ++out) {
            const double factor =
                norm != nullptr ? given[0][out] / std::sqrt(given[3][out] + norm->epsilon) : given[0][0];
            factors[out] *= factor;
            biases[out] = norm != nullptr ? (biases[out] - given[2][out]) * factor + given[1][out]
                                          : biases[out] * factor;
        }
    }
    Numbers values = isNorm ? Numbers(outputs, 1) : storedValues(graph, product.inputs[1], weights);
    const int64_t inAGroup = outputs / folded.window.groups, taps = depth / shape[1];
    for (int64_t index = 0; !scales.input.empty() && index < std::ssize(values); ++index)
        values[index] *= scales.input[index / depth / inAGroup * shape[1] + index % depth / taps];
    for (size_t out = 0; out < scales.result.size(); ++out) {
        factors[out] /= scales.result[out];
        biases[out] /= scales.result[out];
    }
    for (int64_t out = 0; out < outputs; ++out) {
        const std::span row = std::span(values).subspan(out * depth, depth);
        const double largest =
            std::abs(factors[out] * std::ranges::max(row, {}, [](double value) { return std::abs(value); }));
        // A filter of tiny weights gets a wider step, or its bias would not fit.
        const double step = made.steps[out] = static_cast<float>(
            std::max({largest / INT8_MAX, std::abs(biases[out]) / inputStep / 0x1p22, 1e-12}));
        made.biases[out] = std::round(biases[out] / step / inputStep);
        double reach = std::abs(made.biases[out]);
        for (const double value : row) {
            const float level =
                made.levels.values.emplace_back(static_cast<float>(std::round(value * factors[out] / step)));
            made.sums[out] += level;
            reach += UINT8_MAX * std::abs(level);
        }
        made.overflows = made.overflows || !(reach <= INT32_MAX);
    }
    return made;
}

}  // namespace espalier
