#include "core/graph/composites.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace espalier {
namespace {

using Kind = CompositeKind;

Tensor single(op::Composite op, const std::vector<Tensor>& inputs, Tensor expansion) {
    return composite(std::move(op), inputs, {expansion}).front();
}

Tensor perChannel(Tensor values, Tensor x) {
    Shape shape(x.rank(), 1);
    shape[1] = x.shape()[1];
    return reshape(values, shape);
}

Tensor normalise(Tensor x, Tensor scale, Tensor shift, Tensor mean, Tensor variance, double epsilon) {
    const Tensor factor = perChannel(scale, x) / sqrt(perChannel(variance, x) + epsilon);
    return (x - perChannel(mean, x)) * factor + perChannel(shift, x);
}

/// Keeps exp() in range without changing a softmax.
Tensor belowZero(Tensor logits, int axis) { return logits - reduce(Reduction::Max, detach(logits), {axis}); }

/// In two passes, where its expansion would take three.
Tensor batchNormGradient(Tensor y, Tensor gradient, size_t operand) {
    const Tensor x = y.input(0);
    const Tensor scale = y.input(1);
    const ChannelMoments moments = channelMoments(x);
    const Tensor centred = x - moments.mean;
    const Tensor variance = moments.variance + y.node().as<op::Composite>()->epsilon;
    const Tensor total = sum(gradient, moments.axes);
    const Tensor covariance = sum(gradient * centred, moments.axes);
    if (operand == 2) return reshape(total, scale.shape());
    if (operand == 1) return reshape(covariance / sqrt(variance), scale.shape());
    const Tensor factor = perChannel(scale, x) / sqrt(variance);
    const Tensor share = -factor / moments.count;
    const Tensor slope = share * covariance / variance;
    const Tensor offset = share * total;
    return gradient * factor + (centred * slope + offset);
}

/// Its expansion would stop at the stand-ins, and so give zero without a word.
Tensor secondGradient(Tensor, Tensor, size_t) {
    throw std::logic_error("a composite's gradient has no gradient");
}

}  // namespace

const CompositeDefinition& definitionOf(CompositeKind kind) {
    static constexpr std::array<CompositeDefinition, kCompositeCount> kDefinitions{{
        {Kind::Linear, "linear"},
        {Kind::Convolution, "convolution"},
        {.kind = Kind::BatchNorm, .name = "batch norm", .gradient = batchNormGradient},
        {Kind::FrozenBatchNorm, "frozen batch norm"},
        {.kind = Kind::LayerNorm,
         .name = "layer norm",
         .gradientKind = Kind::LayerNormGradient,
         .differentiable = 3},
        {Kind::Mean, "mean"},
        {Kind::Softmax, "softmax"},
        {Kind::CrossEntropy, "cross-entropy"},
        {.kind = Kind::Attention,
         .name = "attention",
         .takesHeadsLast = true,
         .gradientKind = Kind::AttentionGradient,
         .differentiable = 3},
        {.kind = Kind::Lstm,
         .name = "LSTM",
         .omitsUnread = true,
         .gradientKind = Kind::LstmGradient,
         .differentiable = 5},
        {.kind = Kind::Gru,
         .name = "GRU",
         .omitsUnread = true,
         .gradientKind = Kind::GruGradient,
         .differentiable = 5},
        {.kind = Kind::Gelu,
         .name = "GELU",
         .isElementwise = true,
         .gradientKind = Kind::GeluGradient,
         .differentiable = 1},
        {.kind = Kind::AdamW, .name = "AdamW", .isElementwise = true, .updatesInPlace = true},
        {.kind = Kind::RowAdamax, .name = "row Adamax", .updatesInPlace = true},
        {Kind::Quantise, "quantise"},
        {Kind::Dequantise, "dequantise"},
        {Kind::Rescale, "rescale"},
        {Kind::InIntegers, "in integers"},
        {.kind = Kind::LayerNormGradient, .name = "layer norm's gradient", .gradient = secondGradient},
        {.kind = Kind::AttentionGradient,
         .name = "attention's gradient",
         .takesHeadsLast = true,
         .gradient = secondGradient},
        {.kind = Kind::LstmGradient,
         .name = "LSTM's gradient",
         .omitsUnread = true,
         .gradient = secondGradient},
        {.kind = Kind::GruGradient,
         .name = "GRU's gradient",
         .omitsUnread = true,
         .gradient = secondGradient},
        {.kind = Kind::GeluGradient,
         .name = "GELU's gradient",
         .isElementwise = true,
         .gradient = secondGradient},
        {Kind::IndexLists, "index lists"},
        {Kind::TouchedRows, "touched rows"},
    }};
    return *std::ranges::find(kDefinitions, kind, &CompositeDefinition::kind);
}

std::vector<Tensor> composite(op::Composite op, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& expansions) {
    const Tensor first = expansions.front();
    for (const Tensor further : std::span(expansions).subspan(1)) op.furtherShapes.push_back(further.shape());
    Node node{.op = std::move(op), .shape = first.shape(), .expansion = first.id};
    for (const Tensor input : inputs) {
        if (input) node.inputs.push_back(input.id);
    }
    std::vector outputs{first.graph->add(std::move(node))};
    for (size_t index = 1; index < expansions.size(); ++index) {
        outputs.push_back(first.graph->add({.op = op::Output{index},
                                            .inputs = {outputs.front().id},
                                            .shape = expansions[index].shape(),
                                            .expansion = expansions[index].id}));
    }
    return outputs;
}

std::vector<Tensor> standIns(const std::vector<Tensor>& operands) {
    std::vector<Tensor> found;
    for (Tensor operand : operands) {
        do {
            operand = operand.graph->add(op::Map{Function::Detach}, {operand}, operand.shape());
        } while (std::ranges::count(found, operand.id, &Tensor::id) > 0);
        found.push_back(operand);
    }
    return found;
}

Tensor linear(Tensor x, Tensor weight, Tensor bias) {
    Shape shape = x.shape();
    const int64_t rows = elementCount(shape) / shape.back() * (hasBatch(shape) ? kBatch : 1);
    Tensor y = matmul(reshape(x, {rows, shape.back()}), weight, {.transposeRight = true});
    shape.back() = weight.shape()[0];
    y = reshape(y, shape);
    return single({.kind = Kind::Linear}, {x, weight, bias}, bias ? y + bias : y);
}

Tensor convolution(Tensor image, Tensor weight, Tensor bias, const Window& window) {
    const Tensor y = conv(image, weight, window);
    return single({.kind = Kind::Convolution, .window = window}, {image, weight, bias},
                  bias ? y + perChannel(bias, y) : y);
}

Tensor mean(Tensor x, const Axes& axes) {
    return single({.kind = Kind::Mean, .axes = axes}, {x}, sum(x, axes) / countAlong(x, axes));
}

Tensor softmax(Tensor logits, int axis) {
    const Tensor odds = exp(belowZero(logits, axis));
    return single({.kind = Kind::Softmax, .axes = {axis}}, {logits}, odds / sum(odds, {axis}));
}

Tensor logSoftmax(Tensor logits, int axis) {
    const Tensor shifted = belowZero(logits, axis);
    return shifted - log(sum(exp(shifted), {axis}));
}

Tensor crossEntropy(Tensor logits, Tensor shares) {
    return single({.kind = Kind::CrossEntropy}, {logits, shares}, -sum(shares * logSoftmax(logits, 1), {1}));
}

ChannelMoments channelMoments(Tensor x) {
    Axes axes = allAxes(x.rank());
    std::erase(axes, 1);
    const Tensor centre = mean(x, axes);
    const Tensor centred = x - centre;
    return {axes, countAlong(x, axes), centre, mean(centred * centred, axes)};
}

Tensor batchNorm(Tensor x, Tensor scale, Tensor shift, double epsilon) {
    const ChannelMoments moments = channelMoments(x);
    return single({.kind = Kind::BatchNorm, .epsilon = epsilon}, {x, scale, shift},
                  normalise(x, scale, shift, moments.mean, moments.variance, epsilon));
}

Tensor frozenBatchNorm(Tensor x, Tensor scale, Tensor shift, Tensor mean, Tensor variance, double epsilon) {
    return single({.kind = Kind::FrozenBatchNorm, .epsilon = epsilon}, {x, scale, shift, mean, variance},
                  normalise(x, scale, shift, mean, variance, epsilon));
}

Tensor layerNorm(Tensor x, Tensor scale, Tensor shift, double epsilon) {
    Axes axes = allAxes(x.rank());
    axes.erase(axes.begin(), axes.end() - scale.rank());
    const std::vector<Tensor> own = standIns({x, scale, shift});
    const Tensor centred = own[0] - mean(own[0], axes);
    const Tensor scaled = centred * (1 / sqrt(mean(centred * centred, axes) + epsilon)) * own[1];
    return single({.kind = Kind::LayerNorm, .axes = axes, .epsilon = epsilon}, {x, scale, shift},
                  scaled + own[2]);
}

Tensor gelu(Tensor x) {
    const Tensor own = standIns({x}).front();
    return single({.kind = Kind::Gelu}, {x},
                  own * (map(Function::Erf, {own * (1 / std::numbers::sqrt2)}) * 0.5 + 0.5));
}

Tensor attention(Tensor queries, Tensor keys, Tensor values, Tensor keyMask, bool isCausal) {
    const auto depth = static_cast<double>(queries.shape().back());
    const std::vector<Tensor> own = standIns({queries, keys, values});
    Tensor scores = matmul(own[0], own[1], {.transposeRight = true}) * (1 / std::sqrt(depth));
    const Tensor unseen = scalar(scores, -INFINITY);
    if (isCausal) {
        const Tensor later = less(reshape(arange(scores, 2), {scores.shape()[2], 1}), arange(scores, 3));
        scores = select(later, unseen, scores);
    }
    if (keyMask) scores = select(detach(keyMask), scores, unseen);
    return single({.kind = Kind::Attention, .isCausal = isCausal}, {queries, keys, values, keyMask},
                  matmul(softmax(scores, 3), own[2]));
}

AdamState adamW(Tensor gradient, const AdamState& state, const AdamFactors& factors,
                std::array<double, 2> betas) {
    const auto blended = [](Tensor average, Tensor value, double kept) {
        const Tensor old = average * kept;
        return old + value * (1 - kept);
    };
    const Tensor average = blended(state.mean, gradient, betas[0]);
    const Tensor square = blended(state.square, gradient * gradient, betas[1]);
    const Tensor change = average / (sqrt(square) + factors.epsilon) * factors.stepSize;
    const std::vector<Tensor> next = composite({.kind = Kind::AdamW, .betas = betas},
                                               {gradient, state.parameter, state.mean, state.square,
                                                factors.stepSize, factors.epsilon, factors.shrink},
                                               {state.parameter * factors.shrink + change, average, square});
    return {next[0], next[1], next[2]};
}

RowState rowAdamax(Tensor gradient, const RowState& state, const RowFactors& factors, double kept) {
    const Tensor table = state.table, zero = scalar(table, 0);
    const Tensor isUsed = less(zero, sum(gradient * gradient, {1}));
    const Tensor slope = gradient + (less(zero, table) - less(table, zero)) * factors.l1 + table * factors.l2;
    const Tensor before = reshape(state.squares, isUsed.shape());
    const Tensor after =
        select(isUsed, map(Function::Max, {mean(slope * slope, {1}), before * kept}), before);
    const Tensor factor = select(isUsed, factors.stepSize / (sqrt(after) + factors.epsilon), zero);
    const std::vector<Tensor> next =
        composite({.kind = Kind::RowAdamax, .betas = {0, kept}},
                  {gradient, table, state.squares, factors.stepSize, factors.epsilon, factors.l1, factors.l2},
                  {table + slope * factor, reshape(after, state.squares.shape())});
    return {next[0], next[1]};
}

}  // namespace espalier
