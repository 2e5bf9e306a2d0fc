#include "core/graph/composites.h"

namespace espalier {
namespace {

using Kind = op::Composite::Kind;

Tensor composite(op::Composite op, const std::vector<Tensor>& inputs, Tensor expansion) {
    Node node{.op = std::move(op), .shape = expansion.shape(), .expansion = expansion.id};
    for (const Tensor input : inputs) {
        if (input) node.inputs.push_back(input.id);
    }
    return expansion.graph->add(std::move(node));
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

}  // namespace

Tensor linear(Tensor x, Tensor weight, Tensor bias) {
    Shape shape = x.shape();
    const int64_t rows = elementCount(shape) / shape.back() * (hasBatch(shape) ? kBatch : 1);
    Tensor y = matmul(reshape(x, {rows, shape.back()}), weight, {.transposeRight = true});
    shape.back() = weight.shape()[0];
    y = reshape(y, shape);
    return composite({.kind = Kind::Linear}, {x, weight, bias}, bias ? y + bias : y);
}

Tensor convolution(Tensor image, Tensor weight, Tensor bias, const Window& window) {
    const Tensor y = conv(image, weight, window);
    return composite({.kind = Kind::Convolution, .window = window}, {image, weight, bias},
                     bias ? y + perChannel(bias, y) : y);
}

Tensor mean(Tensor x, const Axes& axes) {
    return composite({.kind = Kind::Mean, .axes = axes}, {x}, sum(x, axes) / countAlong(x, axes));
}

Tensor softmax(Tensor logits, int axis) {
    const Tensor odds = exp(belowZero(logits, axis));
    return composite({.kind = Kind::Softmax, .axes = {axis}}, {logits}, odds / sum(odds, {axis}));
}

Tensor logSoftmax(Tensor logits, int axis) {
    const Tensor shifted = belowZero(logits, axis);
    return shifted - log(sum(exp(shifted), {axis}));
}

Tensor crossEntropy(Tensor logits, Tensor shares) {
    return composite({.kind = Kind::CrossEntropy}, {logits, shares},
                     -sum(shares * logSoftmax(logits, 1), {1}));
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
    return composite({.kind = Kind::BatchNorm, .epsilon = epsilon}, {x, scale, shift},
                     normalise(x, scale, shift, moments.mean, moments.variance, epsilon));
}

Tensor frozenBatchNorm(Tensor x, Tensor scale, Tensor shift, Tensor mean, Tensor variance, double epsilon) {
    return composite({.kind = Kind::FrozenBatchNorm, .epsilon = epsilon}, {x, scale, shift, mean, variance},
                     normalise(x, scale, shift, mean, variance, epsilon));
}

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

}  // namespace espalier
