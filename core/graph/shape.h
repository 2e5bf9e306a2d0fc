// Tensor shapes, in which the batch size may still be a symbol, and arithmetic on them.
#pragma once

#include "core/base/types.h"

namespace espalier {

/// A negative length -k stands for k times the batch size.
using Shape = std::vector<int64_t>;
using Strides = std::vector<int64_t>;
using Axes = std::vector<int>;

constexpr int64_t kBatch = -1;

/// Counts an unbound batch as one sample. Throws when no machine could hold the tensor.
int64_t elementCount(const Shape& shape);

bool hasBatch(const Shape& shape);
Shape withBatch(Shape sample);
Shape withoutBatch(const Shape& shape);
Shape bindBatch(Shape shape, int64_t batch);

/// "[3, 32, 32]"; the batch is written N.
std::string describe(const Shape& shape);

/// NumPy's rule. Throws when the two do not fit.
Shape broadcastShapes(const Shape& left, const Shape& right);
Shape padRank(Shape shape, size_t rank);

Strides denseStrides(const Shape& shape);
/// Strides that read a dense tensor as though it had the shape `full`.
Strides broadcastStrides(const Shape& shape, const Shape& full);
/// Where the `index`th element of `shape`, in row order, lies under `strides`.
int64_t offsetOf(int64_t index, const Shape& shape, const Strides& strides);

Axes allAxes(size_t rank);
Axes inverse(const Axes& order);

template <class T>
std::vector<T> permuted(const std::vector<T>& values, const Axes& order) {
    std::vector<T> result;
    result.reserve(order.size());
    for (const int axis : order) result.push_back(values[axis]);
    return result;
}

}  // namespace espalier
