// The matrix product on one thread. A tile of some rows by 2 vectors stays in registers. Those rows of the
// left side sit in L1 while a block of the right side streams from L2.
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

constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;
constexpr int64_t kMostTileRows = 12, kTileColumns = 2 * kLanes, kMostBlockColumns = 1024;
/// The odd cache line keeps neighbouring panels out of each other's cache sets.
constexpr int64_t kPanelPadding = 16;

constexpr int64_t rightFloats(const Blocking& blocking) {
    return blocking.blockFloats + kPanelPadding * kMostBlockColumns / kTileColumns;
}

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
    Epilogue epilogue;
};

template <int Rows, int Width>
using Tile = std::array<std::array<hn::Vec<Vectors>, Width>, Rows>;

template <int Rows, int Width, class Visit>
HWY_INLINE void forEachSum(Tile<Rows, Width>& sums, const Visit& visit) {
#pragma GCC unroll 12
    for (int row = 0; row < Rows; ++row) {
        for (int part = 0; part < Width; ++part) visit(sums[row][part], row, part * kLanes);
    }
}

template <int Rows, int Width, bool Listed>
HWY_INLINE Tile<Rows, Width> multiplyTile(const Strip& strip, const float* right, int64_t rightStride) {
    const Vectors d;
    Tile<Rows, Width> sums;
    std::array<int64_t, Rows> rows{};
#pragma GCC unroll 12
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
#pragma GCC unroll 12
        for (int row = 0; row < Rows; ++row) {
            const auto factor = hn::Set(d, left[rows[row]]);
            for (int part = 0; part < Width; ++part)
                sums[row][part] = hn::MulAdd(factor, across[part], sums[row][part]);
        }
    }
    return sums;
}

template <int Rows>
HWY_INLINE void storeTile(Tile<Rows, 2> sums, const Strip& strip, int64_t first) {
    const Vectors d;
    using Sum = hn::Vec<Vectors>;
    const auto add = [&](const float* from, int64_t stride) HWY_ATTR {
        forEachSum<Rows, 2>(sums, [&](Sum& sum, int row, int64_t column) HWY_ATTR {
            sum = hn::Add(sum, hn::LoadU(d, from + row * stride + column));
        });
    };
    float* const out = strip.out + first;
    const int64_t stride = strip.outStride;
    const Epilogue& epilogue = strip.epilogue;
    // Adding last lets the result's lines arrive meanwhile, and rounds less over many blocks.
    if (strip.addsToOut) add(out, stride);
    if (epilogue.bias != nullptr) add(epilogue.bias + first, 0);
    if (epilogue.addend != nullptr) add(epilogue.addend + first, stride);
    if (epilogue.clamps) {
        const Sum least = hn::Set(d, epilogue.least), most = hn::Set(d, epilogue.most);
        forEachSum<Rows, 2>(sums,
                            [&](Sum& sum, int, int64_t) HWY_ATTR { sum = vectorClamp(sum, least, most); });
    }
    forEachSum<Rows, 2>(sums, [&](Sum& sum, int row, int64_t column)
                                  HWY_ATTR { hn::StoreU(sum, d, out + row * stride + column); });
}

/// `whole` has the sums of the last columns, in rows as long as a tile's.
void storeNarrowTile(const float* whole, int rows, const Strip& strip) {
    const int64_t first = strip.panelCount * kTileColumns, stride = strip.outStride;
    float* const out = strip.out;
    const bool adds = strip.addsToOut;
    const Epilogue epilogue = strip.epilogue;
    forEachVector(strip.lastColumns, [&](auto d, int64_t column) HWY_ATTR {
        for (int row = 0; row < rows; ++row) {
            const int64_t offset = row * stride + first + column;
            const auto sum = hn::LoadU(d, whole + row * kTileColumns + column);
            hn::StoreU(finished(d, adds ? hn::Add(hn::LoadU(d, out + offset), sum) : sum, epilogue, offset,
                                first + column),
                       d, out + offset);
        }
    });
}

template <int Rows, int Width, bool Listed>
HWY_NOINLINE void multiplyNarrowTile(const Strip& strip) {
    std::array<float, Rows * kTileColumns> whole;
    Tile<Rows, Width> sums = multiplyTile<Rows, Width, Listed>(strip, strip.lastPanel, kTileColumns);
    forEachSum<Rows, Width>(sums, [&](hn::Vec<Vectors>& sum, int row, int64_t column) HWY_ATTR {
        hn::StoreU(sum, Vectors(), &whole[row * kTileColumns + column]);
    });
    storeNarrowTile(whole.data(), Rows, strip);
}

template <int Rows, bool Listed>
void multiplyStrip(Strip& strip) {
    for (int64_t panel = 0; panel < strip.panelCount; ++panel) {
        strip.nextLeft.advance();
        storeTile<Rows>(
            multiplyTile<Rows, 2, Listed>(strip, strip.panels + panel * strip.panelStride, strip.rightStride),
            strip, panel * kTileColumns);
    }
    if (strip.lastColumns > kLanes) return multiplyNarrowTile<Rows, 2, Listed>(strip);
    if (strip.lastColumns > 0) multiplyNarrowTile<Rows, 1, Listed>(strip);
}

/// By rows. Every instruction set has them all, so that each can be tested on any machine.
template <bool Listed>
constexpr std::array<void (*)(Strip&), kMostTileRows + 1> kByRows{nullptr,
                                                                  multiplyStrip<1, Listed>,
                                                                  multiplyStrip<2, Listed>,
                                                                  multiplyStrip<3, Listed>,
                                                                  multiplyStrip<4, Listed>,
                                                                  multiplyStrip<5, Listed>,
                                                                  multiplyStrip<6, Listed>,
                                                                  nullptr,
                                                                  multiplyStrip<8, Listed>,
                                                                  nullptr,
                                                                  nullptr,
                                                                  nullptr,
                                                                  multiplyStrip<12, Listed>};

/// One or two rows alone would wait on their own sums, so the last strips are evened out.
int64_t rowsOfNextStrip(int64_t left, int64_t tileRows) {
    for (const int64_t rows : {12, 8, 6, 4}) {
        if (rows <= tileRows && (left == rows || left > rows + 2)) return rows;
    }
    return left;
}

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
template <int64_t Rows>
MatrixView packLeft(MatrixView left, int64_t depth, float* packed) {
    for (int64_t k = 0; k < depth; ++k)
        hwy::CopyBytes<Rows * sizeof(float)>(left.data + k * left.columnStride, packed + k * Rows);
    return {packed, 1, Rows};
}

void multiplyBlock(const Product& block, const Blocking& blocking, float* workspace) {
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
    const bool compact = right.panelStride != 0
                             ? block.columns <= 64
                             : right.rowStride <= 64 || block.depth * right.rowStride <= 4096;
    if (right.panelStride != 0) {
        strip.panelStride = right.panelStride;
        strip.lastPanel = right.data + panels * right.panelStride;
    } else if (right.columnStride != 1 || (!compact && block.rows > blocking.tileRows)) {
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
        const int64_t left = block.rows - row;
        rows = rowsOfNextStrip(left, blocking.tileRows);
        strip.left = block.left.from(row, 0);
        if (crowded && rows == blocking.tileRows)
            strip.left =
                (rows == 6 ? packLeft<6> : packLeft<kMostTileRows>)(strip.left, block.depth,
                                                                    workspace + rightFloats(blocking));
        if (!listed && !compact && rows < left)
            strip.nextLeft = {block.left.from(row + rows, 0), std::min(blocking.tileRows, left - rows),
                              block.depth, panels};
        if (listed) strip.rowOffsets = block.rowOffsets + row;
        strip.out = block.out + row * block.outStride;
        strip.epilogue = block.epilogue.from(row * block.outStride, 0);
        (listed ? kByRows<true> : kByRows<false>)[rows](strip);
    }
}

void multiply(const Product& product, const Blocking& blocking, float* workspace) {
    const auto fits = [&](int64_t depth, int64_t columns) {
        return columns <= kMostBlockColumns && depth * roundUp(columns, kTileColumns) <= blocking.blockFloats;
    };
    if (product.depth <= blocking.blockDepth && fits(product.depth, product.columns))
        return multiplyBlock(product, blocking, workspace);
    const int64_t depth = divideUp(product.depth, divideUp(product.depth, blocking.blockDepth));
    const int64_t widest =
        std::min(kMostBlockColumns, blocking.blockFloats / depth / kTileColumns * kTileColumns);
    const int64_t columns =
        roundUp(divideUp(product.columns, divideUp(product.columns, widest)), kTileColumns);
    for (int64_t column = 0; column < product.columns; column += columns) {
        for (int64_t k = 0; k < product.depth; k += depth) {
            multiplyBlock(
                {.left = product.left.from(0, k),
                 .right = product.right.from(k, column),
                 .out = product.out + column,
                 .outStride = product.outStride,
                 .rows = product.rows,
                 .columns = std::min(columns, product.columns - column),
                 .depth = std::min(depth, product.depth - k),
                 .addsToOut = product.addsToOut || k > 0,
                 .rowOffsets = product.rowOffsets,
                 .depthOffsets = product.depthOffsets != nullptr ? product.depthOffsets + k : nullptr,
                 .epilogue = k + depth >= product.depth ? product.epilogue.from(column, column) : Epilogue()},
                blocking, workspace);
        }
    }
}

ProductRoutine chooseProduct(std::optional<Blocking> wanted) {
    const Blocking blocking = wanted.value_or(Blocking::suiting(kRegisters, caches()));
    return {multiply, packRight, blocking, kTileColumns,
            roundUp(rightFloats(blocking) + blocking.blockDepth * kMostTileRows, kMostLanes)};
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseProduct);

ProductRoutine productRoutine(std::optional<Blocking> blocking) {
    return HWY_DYNAMIC_DISPATCH(chooseProduct)(blocking);
}

}  // namespace espalier::cpu
#endif
