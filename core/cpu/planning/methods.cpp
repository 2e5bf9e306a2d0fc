#include <algorithm>

#include "core/cpu/planning/passes.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/ops.h"
#include "core/runtime/rewriting.h"

namespace espalier::cpu {
namespace {

using op::ConvSide;

/// A product with a vector is a loop, which wastes no lanes and fuses with its neighbours.
Tensor asElementwise(const op::Matmul& op, Tensor left, Tensor right, const Shape& shape) {
    if (shape.size() != 2) return {};
    const int64_t depth = left.shape()[op.transposeLeft ? 0 : 1];
    if (depth == 1) return reshape(left, {shape[0], 1}) * reshape(right, {1, shape[1]});
    if (shape[1] != 1) return {};
    const Tensor terms = left * reshape(right, op.transposeLeft ? Shape{depth, 1} : Shape{1, depth});
    return reshape(sum(terms, {op.transposeLeft ? 0 : 1}), shape);
}

Tensor asMatrix(Tensor x) {
    return reshape(x, {elementCount(x.shape()) / x.shape().back(), x.shape().back()});
}

/// `sides` may be followed by what the extras add.
Tensor pointwise(const op::Conv& op, std::vector<Tensor> sides, const Shape& shape) {
    if (op.result == ConvSide::Image) std::swap(sides[0], sides[1]);
    std::ranges::transform(sides, sides.begin(), asMatrix);
    return sides[0].graph->add(
        op::Matmul{op.result == ConvSide::Weight, op.result == ConvSide::Image, op.extras}, sides,
        {elementCount(shape) / shape.back(), shape.back()});
}

/// The matrix that takes a filter's 9 taps to Winograd's 36 points.
Tensor filterTransform(Graph& graph, bool flipped) {
    const auto along = [&](int64_t index, int64_t tap) {
        const int64_t power = flipped ? 2 - tap : tap;
        if (index == std::ssize(kWinogradPoints)) return power == 2 ? 1.0 : 0.0;  // The point at infinity.
        const double point = kWinogradPoints[index];
        double value = power == 0 ? 1 : power == 1 ? point : point * point;
        for (const double other : kWinogradPoints) value /= other == point ? 1 : point - other;
        return value;
    };
    std::vector<double> values;
    for (int64_t index = 0; index < kWinogradPlanes; ++index) {
        for (int64_t tap = 0; tap < 9; ++tap)
            values.push_back(along(index / kWinogradSpan, tap / 3) * along(index % kWinogradSpan, tap % 3));
    }
    return constant(graph, std::move(values), {kWinogradPlanes, 9});
}

bool suitsWinograd(const Window& window, const Shape& weight, const Shape& output) {
    const bool plain = window.size == Size2d{3, 3} && window.stride == Size2d{1, 1} &&
                       window.dilation == Size2d{1, 1} && window.groups == 1;
    const int64_t pairs = weight[2] * weight[3];
    if (!plain || std::min(weight[2], weight[3]) < kMostLanes || pairs > int64_t{512} * 512) return false;
    // In multiply-adds: the products, the transforms of each tile, and that of the filters.
    const int64_t tiles = output[0] * divideUp(output[1], kWinogradTile) * divideUp(output[2], kWinogradTile);
    const int64_t cost = tiles * (kWinogradPlanes * pairs + 200 * (weight[2] + weight[3])) + 600 * pairs;
    return cost < output[0] * output[1] * output[2] * 9 * pairs;
}

Tensor byWinograd(op::Conv op, std::vector<Tensor> sides, const Shape& shape) {
    const Tensor first = sides[0], second = sides[1];
    Graph& graph = *first.graph;
    op.winograd = true;
    if (op.result == ConvSide::Weight) {
        const Tensor points =
            graph.add(op, {first, second}, {kWinogradSpan, kWinogradSpan, shape[2], shape[3]});
        return matmul(filterTransform(graph, false), reshape(points, {kWinogradPlanes, shape[2] * shape[3]}),
                      {.transposeLeft = true});
    }
    // The image's gradient is a convolution too, by filters that are flipped and transposed.
    const bool backward = op.result == ConvSide::Image;
    const Tensor weight = backward ? permute(first, {0, 1, 3, 2}) : second;
    if (backward) op.window.padBefore = {2 - op.window.padBefore[0], 2 - op.window.padBefore[1]};
    op.result = ConvSide::Output;
    const Size2d channels{weight.shape()[2], weight.shape()[3]};
    const Tensor points =
        matmul(filterTransform(graph, backward), reshape(weight, {9, channels[0] * channels[1]}));
    sides[0] = backward ? second : first;
    sides[1] = reshape(points, {kWinogradSpan, kWinogradSpan, channels[0], channels[1]});
    return graph.add(op, sides, shape);
}

Tensor otherForm(const op::Conv& op, const std::vector<Tensor>& inputs, const Shape& shape) {
    if (op.window == Window{.channelsLast = true}) return pointwise(op, inputs, shape);
    std::vector sides{inputs[0].shape(), inputs[1].shape()};
    sides.insert(sides.begin() + static_cast<int>(op.result), shape);
    return suitsWinograd(op.window, sides[1], sides[2]) ? byWinograd(op, inputs, shape) : Tensor();
}

}  // namespace

Program chooseMethods(const Program& program) {
    return rewritten(program, [](NodeId, const Node& node, const Rewritten& done) -> Tensor {
        if (const auto* product = node.as<op::Matmul>())
            return asElementwise(*product, done[node.inputs[0]], done[node.inputs[1]], node.shape);
        if (const auto* convolution = node.as<op::Conv>())
            return otherForm(*convolution, permuted(done, node.inputs), node.shape);
        return {};
    });
}

}  // namespace espalier::cpu
