#include "core/graph/shape.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"

namespace espalier {

int64_t elementCount(const Shape& shape) {
    constexpr int64_t kMostElements = int64_t{1} << 48;
    int64_t count = 1;
    for (const int64_t length : shape) {
        if (__builtin_mul_overflow(count, std::abs(length), &count) || count > kMostElements) {
            throw Error("a tensor of shape {} is too large for any machine. Choose smaller sizes.",
                        describe(shape));
        }
    }
    return count;
}

bool hasBatch(const Shape& shape) {
    return std::ranges::any_of(shape, [](int64_t length) { return length < 0; });
}

Shape withBatch(Shape sample) {
    sample.insert(sample.begin(), kBatch);
    return sample;
}

Shape withoutBatch(const Shape& shape) {
    return !shape.empty() && shape[0] == kBatch ? Shape(shape.begin() + 1, shape.end()) : shape;
}

Shape bindBatch(Shape shape, int64_t batch) {
    for (int64_t& length : shape) {
        if (length < 0) length *= -batch;
    }
    return shape;
}

std::string describe(const Shape& shape) {
    std::string text;
    for (const int64_t length : shape) {
        if (!text.empty()) text += ", ";
        if (length != kBatch) text += std::to_string(std::abs(length));
        if (length < 0) text += 'N';
    }
    return "[" + text + "]";
}

Shape padRank(Shape shape, size_t rank) {
    if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
    return shape;
}

Shape broadcastShapes(const Shape& left, const Shape& right) {
    Shape result = padRank(left, right.size());
    const Shape other = padRank(right, left.size());
    for (size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] == 1) result[axis] = other[axis];
        if (other[axis] != 1 && other[axis] != result[axis]) {
            throw Error("shapes {} and {} do not fit: from the last axis on, lengths must be equal or 1.",
                        describe(left), describe(right));
        }
    }
    return result;
}

Strides denseStrides(const Shape& shape) {
    Strides strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis)
        strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
    return strides;
}

Strides broadcastStrides(const Shape& shape, const Shape& full) {
    const Shape padded = padRank(shape, full.size());
    Strides strides = denseStrides(padded);
    for (size_t axis = 0; axis < padded.size(); ++axis) {
        if (padded[axis] == 1) strides[axis] = 0;
    }
    return strides;
}

int64_t offsetOf(int64_t index, const Shape& shape, const Strides& strides) {
    if (shape.empty()) return 0;
    int64_t offset = 0;
    for (size_t axis = shape.size() - 1; axis > 0; --axis) {
        offset += index % shape[axis] * strides[axis];
        index /= shape[axis];
    }
    return offset + index * strides[0];
}

Axes allAxes(size_t rank) {
    Axes axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Axes inverse(const Axes& order) {
    Axes result(order.size());
    for (int index = 0; index < std::ssize(order); ++index) result[order[index]] = index;
    return result;
}

}  // namespace espalier
