// Matrix products, and convolutions as products of patches. Our matrices are row-major and those of BLAS
// column-major, so C = A B is asked for as C' = B' A'.
#include <algorithm>

#include "gpu/lowering/operands.h"

namespace espalier::gpu {
namespace {

/// Row-major. `stride` leads from one matrix of a batch to the next.
struct Matrices {
    Region memory;
    int64_t rowLength, stride;
    bool transposed = false;

    Gemm::Matrix forBlas() const {
        return {const_cast<std::byte*>(memory.data()), asInt(rowLength), stride, transposed};
    }
};

struct BatchedGemm {
    Matrices left, right, result;
    int64_t rows, columns, depth, batch;
    bool adds = false;
};

void add(const BatchedGemm& p, Lowering& to) {
    const Gemm gemm{p.right.forBlas(), p.left.forBlas(), p.result.forBlas(), asInt(p.columns), asInt(p.rows),
                    asInt(p.depth),    asInt(p.batch),   p.adds ? 1.F : 0.F, to.precision()};
    to.commands.push_back({gemm, {p.left.memory, p.right.memory}, {p.result.memory}});
}

/// The matrix with a row for each position of a window, made a bounded piece at a time.
class Patches {
public:
    /// `spare` is how many more values the caller needs for each row of a piece.
    Patches(size_t input, const Shape& positions, const op::Conv& op, int64_t spare, Lowering& to)
        : to_(to),
          unfolding_{.source = to.input(input),
                     .window = op.window,
                     .from = planeOf(to.inputShape(input)),
                     .positions = {positions[1], positions[2], to.inputShape(input)[3]},
                     .reversed = op.result == op::ConvSide::Image} {
        const Window& window = op.window;
        pointwise_ =
            window == Window{.dilation = window.dilation, .groups = window.groups, .channelsLast = true};
        rowLength_ = window.size[0] * window.size[1] * unfolding_.from.channels;
        depth = rowLength_ / window.groups;
        rows = positions[0] * positions[1] * positions[2];
        const int64_t bytes = bytesOf(to.precision());
        const int64_t fitting =
            std::max<int64_t>(1, to.target().mostPatchBytes / ((rowLength_ + spare) * bytes));
        rowsInAPiece = divideUp(rows, divideUp(rows, fitting));
        room_ = pointwise_ ? roomToNarrow(rowsInAPiece * rowLength_, to)
                           : to.scratch<std::byte>(rowsInAPiece * rowLength_ * bytes);
    }

    /// A batch of one matrix for each group.
    Matrices piece(int64_t first, int64_t count) {
        if (pointwise_)
            return {narrowed(unfolding_.source.subspan(first * rowLength_, count * rowLength_), room_, to_),
                    rowLength_, depth};
        const std::span room = room_.first(count * rowLength_ * bytesOf(to_.precision()));
        addUnfolding(unfolding_, first, count, room, to_);
        return {room, rowLength_, depth};
    }

    int64_t rows, rowsInAPiece;
    /// A group's share of a row.
    int64_t depth;

private:
    Lowering& to_;
    Unfolding unfolding_;
    std::span<std::byte> room_;
    int64_t rowLength_;
    /// The source is its own patches.
    bool pointwise_;
};

/// The output from the image, or the image from the output: patches times weights.
void addSlide(size_t source, const Matrices& weights, const op::Conv& op, Lowering& to) {
    Patches patches(source, to.outputShape(), op, 0, to);
    const int64_t channels = to.outputShape()[3];
    const int64_t inGroup = channels / op.window.groups;
    for (int64_t first = 0; first < patches.rows; first += patches.rowsInAPiece) {
        const int64_t count = std::min(patches.rowsInAPiece, patches.rows - first);
        const Region result = std::as_bytes(to.output().subspan(first * channels, count * channels));
        add({patches.piece(first, count),
             weights,
             {result, channels, inGroup},
             count,
             inGroup,
             patches.depth,
             op.window.groups},
            to);
    }
}

void addOutputSide(const op::Conv& op, Lowering& to) {
    const int64_t filters = to.outputShape()[3];
    addSlide(0, {narrowed(to.input(1), to), filters, filters / op.window.groups}, op, to);
}

void addImageSide(const op::Conv& op, Lowering& to) {
    const Shape& weight = to.inputShape(0);
    const int64_t channels = weight[2];
    const int64_t filters = weight[3];
    const int64_t inGroup = filters / op.window.groups;
    const Shape turned{op.window.groups, weight[0] * weight[1], inGroup, channels};
    const std::span values = to.scratch<float>(elementCount(turned));
    to.add(copyOf({turned, 0, {inGroup, channels * filters, 1, filters}, 0, denseStrides(turned)},
                  to.input(0), values, to));
    addSlide(1, {narrowed(values, to), channels, denseStrides(turned)[0]}, op, to);
}

void addWeightSide(const op::Conv& op, Lowering& to) {
    const int64_t filters = to.outputShape()[3];
    const int64_t inGroup = filters / op.window.groups;
    Patches patches(0, to.inputShape(1), op, filters, to);
    const std::span room = roomToNarrow(patches.rowsInAPiece * filters, to);
    for (int64_t first = 0; first < patches.rows; first += patches.rowsInAPiece) {
        const int64_t count = std::min(patches.rowsInAPiece, patches.rows - first);
        Matrices left = patches.piece(first, count);
        left.transposed = true;
        const Region gradient = narrowed(to.input(1).subspan(first * filters, count * filters), room, to);
        add({left,
             {gradient, filters, inGroup},
             {std::as_bytes(to.output()), filters, inGroup},
             patches.depth,
             inGroup,
             count,
             op.window.groups,
             first > 0},
            to);
    }
}

}  // namespace

void lower(const op::Matmul& op, Lowering& to) {
    const int64_t rows = to.outputShape().rbegin()[1];
    const int64_t columns = to.outputShape().back();
    const int64_t depth = to.inputShape(0).rbegin()[op.transposeLeft ? 1 : 0];
    add({{narrowed(to.input(0), to), to.inputShape(0).back(), rows * depth, op.transposeLeft},
         {narrowed(to.input(1), to), to.inputShape(1).back(), depth * columns, op.transposeRight},
         {std::as_bytes(to.output()), columns, rows * columns},
         rows,
         columns,
         depth,
         std::ssize(to.output()) / (rows * columns)},
        to);
}

void lower(const op::Conv& op, Lowering& to) {
    switch (op.result) {
    case op::ConvSide::Output:
        return addOutputSide(op, to);
    case op::ConvSide::Image:
        return addImageSide(op, to);
    case op::ConvSide::Weight:
        return addWeightSide(op, to);
    }
}

}  // namespace espalier::gpu
