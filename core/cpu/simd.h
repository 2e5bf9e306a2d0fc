// The vector routines, each chosen for this processor's instruction set when it is asked for.
#pragma once

#include "core/graph/op.h"

namespace espalier::cpu {

/// No vector holds more floats than this.
constexpr int64_t kMostLanes = 16;

/// An operand of a vector routine: element i is at `data[i & mask]`. A mask of zero thus repeats
/// the first vector, which must hold one value in all its lanes.
struct Stream {
    const float* data;
    size_t mask = ~size_t{0};
};

/// `out` may be the same memory as an operand.
using MapRoutine = void (*)(float* out, const Stream& a, const Stream& b, const Stream& c, size_t count);
using FoldRoutine = float (*)(const float* values, size_t count);
using RandomRoutine = void (*)(float* out, uint64_t key, size_t count);

MapRoutine mapRoutine(Function function);
FoldRoutine foldRoutine(Reduction reduction);
RandomRoutine randomRoutine();

struct MatrixView {
    const float* data;
    int64_t rowStride;
    int64_t columnStride;

    MatrixView from(int64_t row, int64_t column) const {
        return {data + row * rowStride + column * columnStride, rowStride, columnStride};
    }
};

/// out = left · right
struct Product {
    MatrixView left, right;
    float* out;
    int64_t outStride, rows, columns, depth;
};

struct ProductRoutine {
    void (*run)(const Product& product, float* workspace);
    /// Work is best cut at multiples of these.
    int64_t tileRows, tileColumns;
    int64_t workspaceFloats;
};
ProductRoutine productRoutine();

/// One channels-last image and its pooled form.
struct Pooling {
    Window window;
    Pair image, pooled;
    int64_t channels;
};

struct PoolRoutines {
    void (*forward)(const Pooling& pooling, const float* image, float* pooled);
    void (*backward)(const Pooling& pooling, const float* image, const float* gradient, float* out);
};
PoolRoutines poolRoutines();

/// Some rows of a sparse layer, and some of its columns.
struct SparseBlock {
    const int32_t* indices;
    /// Null for all ones.
    const float* factors;
    int64_t listLength, features, units;
    Pair rows, columns;
};

struct SparseRoutines {
    void (*affine)(const SparseBlock& block, const float* table, const float* bias,
                   op::SparseAffine::Activation activation, float* out);
    /// Adds to a table that holds only the block's columns.
    void (*scatter)(const SparseBlock& block, const float* rows, float* table);
};
SparseRoutines sparseRoutines();

}  // namespace espalier::cpu
