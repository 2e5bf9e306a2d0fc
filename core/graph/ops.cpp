#include "core/graph/ops.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/graph/functions.h"

namespace espalier {
namespace {

void requireReal(Tensor x) {
    if (x.node().type != DType::Float32)
        throw Error(
            "it computes with numbers, but was given indices. Put sparse_dense or embedding before it.");
}

void requireInside(int64_t start, int64_t count, int64_t step, int64_t length) {
    const int64_t last = start + (count - 1) * step;
    if (count < 1 || step == 0 || std::min(start, last) < 0 || std::max(start, last) >= length) {
        throw Error("{} cells from {} in steps of {} do not fit an axis of length {}.", count, start, step,
                    length);
    }
}

Shape withLength(Shape shape, int axis, int64_t length) {
    shape.at(axis) = length;
    return shape;
}

Shape slideOver(Tensor image, const Window& window) {
    requireReal(image);
    Shape shape = image.shape();
    if (image.rank() != 4) {
        throw Error("it needs an image of [channels, height, width], but was given {}.",
                    describe(withoutBatch(shape)));
    }
    for (const int axis : {0, 1}) {
        const int64_t padded = shape[2 + axis] + window.padBefore[axis] + window.padAfter[axis];
        if (window.span(axis) > padded) {
            throw Error(
                "its window spans {}×{} cells, but the input is {}×{}. Make it at most {} {}, or pad more.",
                window.span(0), window.span(1), image.shape()[2], image.shape()[3], padded,
                axis == 0 ? "high" : "wide");
        }
        shape[2 + axis] = (padded - window.span(axis)) / window.stride[axis] + 1;
    }
    return shape;
}

}  // namespace

Tensor input(Graph& graph, std::string name, Shape shape, DType type) {
    return graph.add({.op = op::Input{std::move(name)}, .shape = std::move(shape), .type = type});
}

Tensor state(Graph& graph, std::string name, Shape shape) {
    return graph.add(op::State{std::move(name)}, {}, std::move(shape));
}

Tensor constant(Graph& graph, std::vector<double> values, Shape shape) {
    if (values.size() != 1 && std::ssize(values) != elementCount(shape)) {
        throw Error("{} values do not fill the shape {}.", values.size(), describe(shape));
    }
    return graph.add(op::Constant{std::move(values)}, {}, std::move(shape));
}

Tensor scalar(Graph& graph, double value) { return constant(graph, {value}, {}); }

Tensor countAlong(Tensor x, const Axes& axes) {
    const Shape lengths = permuted(x.shape(), axes);
    const Tensor count = scalar(x, static_cast<double>(elementCount(lengths)));
    return hasBatch(lengths) ? x.graph->add(op::BatchSize{}, {}, {}) * count : count;
}

Tensor arange(Tensor x, int axis) {
    std::vector<double> values(x.shape().at(axis));
    std::iota(values.begin(), values.end(), 0);
    return constant(*x.graph, std::move(values), {x.shape()[axis]});
}

std::optional<double> uniformValue(const Node& node) {
    const auto* constant = node.as<op::Constant>();
    if (constant == nullptr || constant->values.size() != 1) return std::nullopt;
    return constant->values.front();
}

Tensor map(Function function, const std::vector<Tensor>& operands) {
    Graph& graph = *operands.front().graph;
    Shape shape;
    std::array<double, 3> values{};
    size_t known = 0;
    for (const Tensor operand : operands) {
        requireReal(operand);
        shape = broadcastShapes(shape, operand.shape());
        if (const auto value = uniformValue(operand.node())) values.at(known++) = *value;
    }
    if (known == operands.size()) {
        return constant(graph, {definitionOf(function).evaluate(values[0], values[1], values[2])}, shape);
    }
    if (function == Function::Multiply && known == 1 && values[0] == 1) {
        return broadcast(operands[uniformValue(operands[0].node()) ? 1 : 0], shape);
    }
    return graph.add(op::Map{function}, operands, shape);
}

Tensor broadcast(Tensor x, const Shape& shape) {
    if (x.shape() == shape) return x;
    requireReal(x);
    if (broadcastShapes(x.shape(), shape) != shape) {
        throw Error("{} cannot be stretched to {}.", describe(x.shape()), describe(shape));
    }
    if (const auto value = uniformValue(x.node())) return constant(*x.graph, {*value}, shape);
    return x.graph->add(op::Broadcast{}, {x}, shape);
}

Tensor reduce(Reduction reduction, Tensor x, Axes axes) {
    requireReal(x);
    Shape shape = x.shape();
    std::erase_if(axes, [&](int axis) { return shape.at(axis) == 1; });
    if (axes.empty()) return x;
    std::ranges::sort(axes);
    for (const int axis : axes) shape[axis] = 1;
    return x.graph->add(op::Reduce{reduction, std::move(axes)}, {x}, shape);
}

Tensor sum(Tensor x, Axes axes) { return reduce(Reduction::Sum, x, std::move(axes)); }

Tensor sumAll(Tensor x) { return reshape(sum(x, allAxes(x.rank())), {}); }

Tensor reshape(Tensor x, Shape shape) {
    if (elementCount(shape) != elementCount(x.shape()) || hasBatch(shape) != hasBatch(x.shape())) {
        throw Error("{} cannot be reshaped to {}: the numbers of values differ.", describe(x.shape()),
                    describe(shape));
    }
    if (x.node().as<op::Reshape>() != nullptr) x = x.input(0);
    if (x.shape() == shape) return x;
    if (const auto* values = x.node().as<op::Constant>()) return constant(*x.graph, values->values, shape);
    return x.graph->add(
        {.op = op::Reshape{}, .inputs = {x.id}, .shape = std::move(shape), .type = x.node().type});
}

Tensor permute(Tensor x, const Axes& order) {
    if (!std::ranges::is_permutation(order, allAxes(x.rank()))) {
        throw Error("a new order must name each axis of {} once.", describe(x.shape()));
    }
    const Shape shape = permuted(x.shape(), order);
    Axes moved = order;
    std::erase_if(moved, [&](int axis) { return x.shape()[axis] == 1; });
    if (std::ranges::is_sorted(moved) || uniformValue(x.node())) return reshape(x, shape);
    requireReal(x);
    return x.graph->add(op::Permute{order}, {x}, shape);
}

Tensor slice(Tensor x, int axis, int64_t start, int64_t count, int64_t step) {
    requireReal(x);
    requireInside(start, count, step, x.shape().at(axis));
    return x.graph->add(op::Slice{axis, start, step}, {x}, withLength(x.shape(), axis, count));
}

Tensor pad(Tensor x, int axis, int64_t start, int64_t length, int64_t step) {
    requireReal(x);
    requireInside(start, x.shape().at(axis), step, length);
    return x.graph->add(op::Pad{axis, start, step}, {x}, withLength(x.shape(), axis, length));
}

Tensor concat(const std::vector<Tensor>& parts, int axis) {
    if (parts.size() == 1) return parts.front();
    const Shape& first = parts.front().shape();
    int64_t length = 0;
    for (const Tensor part : parts) {
        requireReal(part);
        if (part.shape().size() != first.size() || withLength(part.shape(), axis, first.at(axis)) != first) {
            throw Error("{} and {} cannot be joined: all other axes must be equal.", describe(first),
                        describe(part.shape()));
        }
        length += part.shape()[axis];
    }
    return parts.front().graph->add(op::Concat{axis}, parts, withLength(first, axis, length));
}

Tensor matmul(Tensor left, Tensor right, op::Matmul transposes) {
    requireReal(left);
    requireReal(right);
    const int rows = left.rank() - 2;
    const int leftInner = transposes.transposeLeft ? 0 : 1;
    const int rightInner = transposes.transposeRight ? 1 : 0;
    const Shape& a = left.shape();
    const Shape& b = right.shape();
    if (rows < 0 || a.size() != b.size() || !std::equal(a.begin(), a.end() - 2, b.begin()) ||
        a[rows + leftInner] != b[rows + rightInner]) {
        throw Error(
            "a matrix product needs equal inner lengths and equal leading axes, but was given {} and {}.",
            describe(a), describe(b));
    }
    Shape shape = a;
    shape[rows] = a[rows + 1 - leftInner];
    shape[rows + 1] = b[rows + 1 - rightInner];
    return left.graph->add(transposes, {left, right}, shape);
}

Tensor conv(Tensor image, Tensor weight, const Window& window) {
    Shape shape = slideOver(image, window);
    const int64_t filters = weight.shape().at(0);
    if (shape[1] % window.groups != 0 || filters % window.groups != 0) {
        throw Error("{} groups must divide both its {} input channels and its {} filters.", window.groups,
                    shape[1], filters);
    }
    const Shape expected{filters, shape[1] / window.groups, window.size[0], window.size[1]};
    if (weight.shape() != expected) {
        throw Error("its weights must be {}, but are {}.", describe(expected), describe(weight.shape()));
    }
    shape[1] = filters;
    return image.graph->add(op::Conv{op::ConvSide::Output, window}, {image, weight}, shape);
}

Tensor transposedConv(Tensor output, Tensor weight, const Window& window, const Shape& shape) {
    requireReal(output);
    if (conv(broadcast(scalar(output, 0), shape), weight, window).shape() != output.shape()) {
        throw Error("{} cannot be spread to {}.", describe(withoutBatch(output.shape())),
                    describe(withoutBatch(shape)));
    }
    return output.graph->add(op::Conv{op::ConvSide::Image, window}, {weight, output}, shape);
}

Tensor maxPool(Tensor image, const Window& window) {
    for (const int axis : {0, 1}) {
        if (std::max(window.padBefore[axis], window.padAfter[axis]) >= window.size[axis]) {
            throw Error("its padding must be smaller than its size, {}.", window.size[axis]);
        }
    }
    return image.graph->add(op::MaxPool{window}, {image}, slideOver(image, window));
}

Tensor sparseAffine(Tensor indices, Tensor factors, Tensor table, Tensor bias, op::SparseAffine activation) {
    std::vector inputs{indices, table, bias};
    if (factors) inputs.push_back(factors);
    return table.graph->add(activation, inputs, {indices.shape()[0], table.shape()[1]});
}

Tensor scatterAdd(Tensor indices, Tensor factors, Tensor rows, int64_t features) {
    std::vector inputs{indices, rows};
    if (factors) inputs.push_back(factors);
    return rows.graph->add(op::ScatterAdd{}, inputs, {features, rows.shape()[1]});
}

Tensor gather(Tensor table, Tensor indices) {
    Shape shape = indices.shape();
    const Tensor list = reshape(indices, {elementCount(shape) * (hasBatch(shape) ? kBatch : 1), 1});
    shape.push_back(table.shape()[1]);
    return reshape(sparseAffine(list, {}, table, constant(*table.graph, {0}, {shape.back()})), shape);
}

Tensor cast(Tensor x) {
    return x.node().type == DType::Float32 ? x : x.graph->add(op::Cast{}, {x}, x.shape());
}

Tensor oneHot(Tensor indices, int64_t width) {
    if (indices.node().type != DType::Int32) throw Error("it needs class labels, but was given numbers.");
    Shape shape = indices.shape();
    shape.push_back(width);
    return indices.graph->add(op::OneHot{}, {indices}, shape);
}

Tensor uniform(Tensor counter, uint64_t stream, Shape shape) {
    return counter.graph->add(op::Random{stream}, {counter}, std::move(shape));
}

}  // namespace espalier
