// The matrix product on one thread. A tile of 6 rows by 2 vectors stays in 12 of the 16 registers
// that AVX2 has. Six rows of the left side sit in L1 while a block of the right side streams from L2.
#include <algorithm>
#include <utility>

#include "core/cpu/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Vectors = hn::CappedTag<float, kMostLanes>;
using Vector = hn::Vec<Vectors>;

constexpr int64_t kLanes = hn::MaxLanes(Vectors());
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 2 * kLanes;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 256;
/// The odd cache line keeps neighbouring panels out of each other's cache sets.
constexpr int64_t kPanelPadding = 16;
constexpr int64_t kRightFloats =
    (kBlockDepth * kTileColumns + kPanelPadding) * (kBlockColumns / kTileColumns);
constexpr int64_t kLeftFloats = kBlockDepth * 8;

struct Tile {
    MatrixView left;
    const float* right;
    int64_t rightStride;
    float* out;
    int64_t outStride, depth;
    bool accumulate;
};

template <int Rows>
void multiplyTile(const Tile& tile) {
    const Vectors d;
    std::array<Vector, Rows> low;
    std::array<Vector, Rows> high;
    float* const out = tile.out;
    const int64_t outStride = tile.outStride;
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
        low[row] = tile.accumulate ? hn::LoadU(d, out + row * outStride) : hn::Zero(d);
        high[row] = tile.accumulate ? hn::LoadU(d, out + row * outStride + kLanes) : hn::Zero(d);
    }
    const float* left = tile.left.data;
    const float* right = tile.right;
#pragma GCC unroll 2
    for (int64_t k = 0; k < tile.depth; ++k, left += tile.left.columnStride, right += tile.rightStride) {
        const Vector first = hn::LoadU(d, right);
        const Vector second = hn::LoadU(d, right + kLanes);
#pragma GCC unroll 6
        for (int row = 0; row < Rows; ++row) {
            const Vector factor = hn::Set(d, left[row * tile.left.rowStride]);
            low[row] = hn::MulAdd(factor, first, low[row]);
            high[row] = hn::MulAdd(factor, second, high[row]);
        }
    }
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
        hn::StoreU(low[row], d, out + row * outStride);
        hn::StoreU(high[row], d, out + row * outStride + kLanes);
    }
}

void multiplyPartOfTile(Tile tile, int64_t rows, int64_t columns) {
    constexpr std::array kByRows{multiplyTile<1>, multiplyTile<2>, multiplyTile<3>,
                                 multiplyTile<4>, multiplyTile<5>, multiplyTile<6>};
    if (columns == kTileColumns) {
        kByRows[rows - 1](tile);
        return;
    }
    std::array<float, kTileRows * kTileColumns> whole{};
    float* const out = std::exchange(tile.out, whole.data());
    const int64_t stride = std::exchange(tile.outStride, kTileColumns);
    for (int64_t row = 0; tile.accumulate && row < rows; ++row) {
        std::copy_n(out + row * stride, columns, &whole[row * kTileColumns]);
    }
    kByRows[rows - 1](tile);
    for (int64_t row = 0; row < rows; ++row)
        std::copy_n(&whole[row * kTileColumns], columns, out + row * stride);
}

/// Copies a block into panels one tile wide, with zeros after its last column.
void packRight(MatrixView right, int64_t depth, int64_t columns, int64_t panelStride, float* packed) {
    const Vectors d;
    const int64_t whole = right.columnStride == 1 ? columns / kTileColumns : 0;
    for (int64_t k = 0; k < depth; ++k) {
        for (int64_t panel = 0; panel < whole; ++panel) {
            const float* from = right.from(k, panel * kTileColumns).data;
            float* to = packed + panel * panelStride + k * kTileColumns;
            hn::StoreU(hn::LoadU(d, from), d, to);
            hn::StoreU(hn::LoadU(d, from + kLanes), d, to + kLanes);
        }
    }
    for (int64_t panel = whole; panel * kTileColumns < columns; ++panel) {
        const int64_t width = std::min(kTileColumns, columns - panel * kTileColumns);
        float* to = packed + panel * panelStride;
        if (width < kTileColumns) std::fill_n(to, depth * kTileColumns, 0.F);
        for (int64_t column = 0; column < width; ++column) {
            const float* from = right.from(0, panel * kTileColumns + column).data;
#pragma GCC unroll 4
            for (int64_t k = 0; k < depth; ++k) to[k * kTileColumns + column] = from[k * right.rowStride];
        }
    }
}

/// A transposed left side has a cache line for each step of depth, and those crowd into few sets.
MatrixView packLeft(MatrixView left, int64_t depth, float* packed) {
    for (int64_t k = 0; k < depth; ++k) {
        hwy::CopyBytes<kTileRows * sizeof(float)>(left.from(0, k).data, packed + k * kTileRows);
    }
    return {packed, 1, kTileRows};
}

void multiplyBlock(const Product& block, bool accumulate, float* workspace) {
    const bool fitsFirstCache = block.depth * block.right.rowStride <= 4096;
    const bool inPlace = block.right.columnStride == 1 && block.columns % kTileColumns == 0 &&
                         (fitsFirstCache || block.rows <= kTileRows);
    const int64_t panelStride = inPlace ? kTileColumns : block.depth * kTileColumns + kPanelPadding;
    if (!inPlace) packRight(block.right, block.depth, block.columns, panelStride, workspace);
    const float* right = inPlace ? block.right.data : workspace;
    const int64_t rightStride = inPlace ? block.right.rowStride : kTileColumns;
    const bool crowded = block.left.rowStride == 1 && block.depth * block.left.columnStride > 4096;

    for (int64_t row = 0; row < block.rows; row += kTileRows) {
        const int64_t rows = std::min(kTileRows, block.rows - row);
        MatrixView left = block.left.from(row, 0);
        if (crowded && rows == kTileRows) left = packLeft(left, block.depth, workspace + kRightFloats);
        for (int64_t column = 0; column < block.columns; column += kTileColumns) {
            const Tile tile{left,
                            right + column / kTileColumns * panelStride,
                            rightStride,
                            block.out + row * block.outStride + column,
                            block.outStride,
                            block.depth,
                            accumulate};
            multiplyPartOfTile(tile, rows, std::min(kTileColumns, block.columns - column));
        }
    }
}

void multiply(const Product& product, float* workspace) {
    const int64_t blocks = (product.depth + kBlockDepth - 1) / kBlockDepth;
    const int64_t depth = (product.depth + blocks - 1) / blocks;
    for (int64_t column = 0; column < product.columns; column += kBlockColumns) {
        for (int64_t k = 0; k < product.depth; k += depth) {
            const Product block{product.left.from(0, k),
                                product.right.from(k, column),
                                product.out + column,
                                product.outStride,
                                product.rows,
                                std::min(kBlockColumns, product.columns - column),
                                std::min(depth, product.depth - k)};
            multiplyBlock(block, k > 0, workspace);
        }
    }
}

ProductRoutine chooseProduct() { return {multiply, kTileRows, kTileColumns, kRightFloats + kLeftFloats}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseProduct);

ProductRoutine productRoutine() { return HWY_DYNAMIC_DISPATCH(chooseProduct)(); }

}  // namespace espalier::cpu
#endif
