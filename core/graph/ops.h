// Builds primitive operations. Each function checks its shape rule and throws an Error if it is broken.
#pragma once

#include <optional>

#include "core/graph/graph.h"

namespace espalier {

Tensor input(Graph& graph, std::string name, Shape shape, DType type = DType::Float32);
Tensor state(Graph& graph, std::string name, Shape shape);
Tensor constant(Graph& graph, std::vector<double> values, Shape shape);
Tensor scalar(Graph& graph, double value);
/// The number of elements along `axes`, which is only known later if the batch is among them.
Tensor countAlong(Tensor x, const Axes& axes);
/// 0, 1, 2, ... for an axis of `x`, as a list.
Tensor arange(Tensor x, int axis);
/// The value of a constant that is the same everywhere.
std::optional<double> uniformValue(const Node& node);

/// Operands broadcast as in NumPy.
Tensor map(Function function, const std::vector<Tensor>& operands);
Tensor broadcast(Tensor x, const Shape& shape);
Tensor reduce(Reduction reduction, Tensor x, Axes axes);
Tensor sum(Tensor x, Axes axes);
/// A scalar, with no axes.
Tensor sumAll(Tensor x);

Tensor reshape(Tensor x, Shape shape);
Tensor permute(Tensor x, const Axes& order);
Tensor slice(Tensor x, int axis, int64_t start, int64_t count, int64_t step = 1);
Tensor pad(Tensor x, int axis, int64_t start, int64_t length, int64_t step = 1);
Tensor concat(const std::vector<Tensor>& parts, int axis);

Tensor matmul(Tensor left, Tensor right, op::Matmul transposes = {});
/// `image` is [N, C, H, W] and `weight` [filters, C / groups, height, width].
Tensor conv(Tensor image, Tensor weight, const Window& window);
/// The reverse of a convolution of an image of `shape`.
Tensor transposedConv(Tensor output, Tensor weight, const Window& window, const Shape& shape);
Tensor maxPool(Tensor image, const Window& window);

/// `indices` and `factors`, which may be none, are [rows, list]; `table` is [features, units].
Tensor sparseAffine(Tensor indices, Tensor factors, Tensor table, Tensor bias,
                    op::SparseAffine activation = {});
Tensor scatterAdd(Tensor indices, Tensor factors, Tensor rows, int64_t features);
/// The rows of `table` that `indices` name, along a new last axis. An index outside the table gives zeros.
Tensor gather(Tensor table, Tensor indices);
Tensor oneHot(Tensor indices, int64_t width);
/// To Float32.
Tensor cast(Tensor x);
Tensor uniform(Tensor counter, uint64_t stream, Shape shape);

inline Tensor detach(Tensor x) { return map(Function::Detach, {x}); }
inline Tensor exp(Tensor x) { return map(Function::Exp, {x}); }
inline Tensor log(Tensor x) { return map(Function::Log, {x}); }
inline Tensor sqrt(Tensor x) { return map(Function::Sqrt, {x}); }
inline Tensor abs(Tensor x) { return map(Function::Abs, {x}); }
inline Tensor sigmoid(Tensor x) { return map(Function::Sigmoid, {x}); }
inline Tensor tanh(Tensor x) { return map(Function::Tanh, {x}); }
inline Tensor less(Tensor a, Tensor b) { return map(Function::Less, {a, b}); }
inline Tensor equal(Tensor a, Tensor b) { return map(Function::Equal, {a, b}); }
inline Tensor select(Tensor condition, Tensor a, Tensor b) {
    return map(Function::Select, {condition, a, b});
}
/// A scalar in the graph of `x`.
inline Tensor scalar(Tensor x, double value) { return scalar(*x.graph, value); }

inline Tensor clamp(Tensor x, double least, double most) {
    return map(Function::Clamp, {x, scalar(x, least), scalar(x, most)});
}

inline Tensor operator-(Tensor x) { return map(Function::Negate, {x}); }
inline Tensor operator+(Tensor a, Tensor b) { return map(Function::Add, {a, b}); }
inline Tensor operator-(Tensor a, Tensor b) { return map(Function::Subtract, {a, b}); }
inline Tensor operator*(Tensor a, Tensor b) { return map(Function::Multiply, {a, b}); }
inline Tensor operator/(Tensor a, Tensor b) { return map(Function::Divide, {a, b}); }
inline Tensor operator+(Tensor a, double b) { return a + scalar(a, b); }
inline Tensor operator-(Tensor a, double b) { return a - scalar(a, b); }
inline Tensor operator*(Tensor a, double b) { return a * scalar(a, b); }
inline Tensor operator-(double a, Tensor b) { return scalar(b, a) - b; }
inline Tensor operator/(double a, Tensor b) { return scalar(b, a) / b; }

}  // namespace espalier
