// The matrix product on one thread. A tile of 6 rows by 2 vectors stays in 12 of the 16 registers
// that AVX2 has. Six rows of the left side sit in L1 while a block of the right side streams from L2.
#include <algorithm>

#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/product.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

constexpr int64_t kTileRows = 6;
constexpr int64_t kTileColumns = 2 * kLanes;
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 256;
/// The odd cache line keeps neighbouring panels out of each other's cache sets.
constexpr int64_t kPanelPadding = 16;
constexpr int64_t kRightFloats =
    (kBlockDepth * kTileColumns + kPanelPadding) * (kBlockColumns / kTileColumns);
constexpr int64_t kLeftFloats = kBlockDepth * 8;

/// Part of a matrix that is wanted next. It is fetched a few rows before each tile, so that the wait for
/// memory, or for another core's cache, passes while the sums are done.
class Prefetch {
public:
    Prefetch() = default;
    Prefetch(MatrixView view, int64_t rows, int64_t columns, int64_t tiles) : next_(view.data) {
        const bool byRows = view.columnStride == 1;
        stride_ = byRows ? view.rowStride : view.columnStride;
        left_ = byRows ? rows : columns;
        length_ = byRows ? columns : rows;
        each_ = divideUp(left_, std::max<int64_t>(tiles, 1));
    }

    HWY_INLINE void advance() {
        constexpr int64_t kLineFloats = 16;
        for (int64_t count = std::min(each_, left_); count > 0; --count, --left_, next_ += stride_) {
            for (int64_t index = length_ - 1; index >= 0; index -= kLineFloats)
                __builtin_prefetch(next_ + index, 0, 2);
        }
    }

private:
    const float* next_ = nullptr;
    int64_t stride_ = 0, left_ = 0, length_ = 0, each_ = 0;
};

/// A few rows of a block. The right side is in panels one tile wide, and a last one that may be narrower.
struct Strip {
    MatrixView left;
    const int64_t *rowOffsets, *depthOffsets;
    const float* panels;
    int64_t panelStride, rightStride, panelCount;
    const float* lastPanel;
    int64_t lastColumns;
    float* out;
    int64_t outStride, depth;
    bool addsToOut;
    Prefetch nextLeft;
};

template <int Rows, int Width, bool Listed>
HWY_INLINE void multiplyTile(const Strip& strip, const float* right, int64_t rightStride, float* out,
                             int64_t outStride, bool adds) {
    const Vectors d;
    std::array<std::array<hn::Vec<Vectors>, Width>, Rows> sums;
    std::array<int64_t, Rows> rows{};
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
        rows[row] = Listed ? strip.rowOffsets[row] : row * strip.left.rowStride;
        for (int part = 0; part < Width; ++part) sums[row][part] = hn::Zero(d);
    }
    const int64_t depth = strip.depth;
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k, right += rightStride) {
        const float* left = strip.left.data + (Listed ? strip.depthOffsets[k] : k * strip.left.columnStride);
        std::array<hn::Vec<Vectors>, Width> across;
        for (int part = 0; part < Width; ++part) across[part] = hn::LoadU(d, right + part * kLanes);
#pragma GCC unroll 6
        for (int row = 0; row < Rows; ++row) {
            const auto factor = hn::Set(d, left[rows[row]]);
            for (int part = 0; part < Width; ++part)
                sums[row][part] = hn::MulAdd(factor, across[part], sums[row][part]);
        }
    }
    // Adding last lets the result's lines arrive meanwhile, and rounds less over many blocks.
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row, out += outStride) {
        for (int part = 0; part < Width; ++part) {
            float* to = out + part * kLanes;
            hn::StoreU(adds ? hn::Add(hn::LoadU(d, to), sums[row][part]) : sums[row][part], d, to);
        }
    }
}

template <int Rows, bool Listed>
void multiplyNarrowTile(const Strip& strip) {
    std::array<float, Rows * kTileColumns> whole;
    if (strip.lastColumns <= kLanes) {
        multiplyTile<Rows, 1, Listed>(strip, strip.lastPanel, kTileColumns, whole.data(), kTileColumns,
                                      false);
    } else {
        multiplyTile<Rows, 2, Listed>(strip, strip.lastPanel, kTileColumns, whole.data(), kTileColumns,
                                      false);
    }
    float* const out = strip.out + strip.panelCount * kTileColumns;
    const int64_t stride = strip.outStride;
    const bool adds = strip.addsToOut;
    forEachVector(strip.lastColumns, [&](auto d, int64_t column) HWY_ATTR {
        for (int row = 0; row < Rows; ++row) {
            float* to = out + row * stride + column;
            const auto sum = hn::LoadU(d, &whole[row * kTileColumns + column]);
            hn::StoreU(adds ? hn::Add(hn::LoadU(d, to), sum) : sum, d, to);
        }
    });
}

template <int Rows, bool Listed>
void multiplyStrip(Strip& strip) {
    for (int64_t panel = 0; panel < strip.panelCount; ++panel) {
        strip.nextLeft.advance();
        multiplyTile<Rows, 2, Listed>(strip, strip.panels + panel * strip.panelStride, strip.rightStride,
                                      strip.out + panel * kTileColumns, strip.outStride, strip.addsToOut);
    }
    if (strip.lastColumns > 0) multiplyNarrowTile<Rows, Listed>(strip);
}

template <bool Listed>
constexpr std::array kByRows{multiplyStrip<1, Listed>, multiplyStrip<2, Listed>, multiplyStrip<3, Listed>,
                             multiplyStrip<4, Listed>, multiplyStrip<5, Listed>, multiplyStrip<6, Listed>};

/// Copies a block into panels one tile wide, with zeros after its last column.
void packRight(MatrixView right, int64_t depth, int64_t columns, int64_t panelStride, float* packed) {
    const Vectors d;
    const int64_t whole = right.columnStride == 1 ? columns / kTileColumns : 0;
    for (int64_t k = 0; k < depth && whole > 0; ++k) {
        for (int64_t panel = 0; panel < whole; ++panel) {
            const float* from = right.from(k, panel * kTileColumns).data;
            float* to = packed + panel * panelStride + k * kTileColumns;
            hn::StoreU(hn::LoadU(d, from), d, to);
            hn::StoreU(hn::LoadU(d, from + kLanes), d, to + kLanes);
        }
    }
    if (whole * kTileColumns == columns) return;
    const RowRoutines rows = rowRoutines();
    for (int64_t panel = whole; panel * kTileColumns < columns; ++panel) {
        const int64_t width = std::min(kTileColumns, columns - panel * kTileColumns);
        const float* from = right.from(0, panel * kTileColumns).data;
        float* to = packed + panel * panelStride;
        if (width < kTileColumns) std::fill_n(to, depth * kTileColumns, 0.F);
        if (right.columnStride == 1) {
            rows.copy({from, right.rowStride, to, kTileColumns, depth, width});
        } else {
            rows.transpose({from, right.columnStride, to, kTileColumns, depth, width});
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

void multiplyBlock(const Product& block, float* workspace) {
    const MatrixView& right = block.right;
    const int64_t panels = block.columns / kTileColumns;
    Strip strip{.depthOffsets = block.depthOffsets,
                .panels = right.data,
                .panelStride = kTileColumns,
                .rightStride = right.rowStride,
                .panelCount = panels,
                .lastPanel = workspace,
                .lastColumns = block.columns % kTileColumns,
                .outStride = block.outStride,
                .depth = block.depth,
                .addsToOut = block.addsToOut};
    const bool compact = right.rowStride <= 64 || block.depth * right.rowStride <= 4096;
    if (right.columnStride != 1 || (!compact && block.rows > kTileRows)) {
        strip.panels = workspace;
        strip.panelStride = block.depth * kTileColumns + kPanelPadding;
        strip.rightStride = kTileColumns;
        strip.lastPanel = workspace + panels * strip.panelStride;
        packRight(right, block.depth, block.columns, strip.panelStride, workspace);
    } else if (strip.lastColumns > 0) {
        packRight(right.from(0, panels * kTileColumns), block.depth, strip.lastColumns, 0, workspace);
    }
    const bool listed = block.rowOffsets != nullptr;
    const bool crowded =
        block.left.rowStride == 1 && block.depth * block.left.columnStride > 4096 && panels > 2;

    for (int64_t row = 0, rows = 0; row < block.rows; row += rows) {
        // One or two rows alone would wait on their own sums, so the last strips are evened out.
        const int64_t left = block.rows - row;
        rows = left == kTileRows + 1 || left == kTileRows + 2 ? 4 : std::min(kTileRows, left);
        strip.left = block.left.from(row, 0);
        if (crowded && rows == kTileRows)
            strip.left = packLeft(strip.left, block.depth, workspace + kRightFloats);
        if (!listed && !compact && rows < left)
            strip.nextLeft = {block.left.from(row + rows, 0), std::min(kTileRows, left - rows), block.depth,
                              panels};
        if (listed) strip.rowOffsets = block.rowOffsets + row;
        strip.out = block.out + row * block.outStride;
        (listed ? kByRows<true> : kByRows<false>)[rows - 1](strip);
    }
}

void multiply(const Product& product, float* workspace) {
    if (product.depth <= kBlockDepth && product.columns <= kBlockColumns)
        return multiplyBlock(product, workspace);
    const int64_t depth = divideUp(product.depth, divideUp(product.depth, kBlockDepth));
    for (int64_t column = 0; column < product.columns; column += kBlockColumns) {
        for (int64_t k = 0; k < product.depth; k += depth) {
            multiplyBlock({product.left.from(0, k), product.right.from(k, column), product.out + column,
                           product.outStride, product.rows, std::min(kBlockColumns, product.columns - column),
                           std::min(depth, product.depth - k), product.addsToOut || k > 0, product.rowOffsets,
                           product.depthOffsets != nullptr ? product.depthOffsets + k : nullptr},
                          workspace);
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
