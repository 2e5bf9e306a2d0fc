// Copies, fills and reductions over blocks of rows, which may be too short to repay a call each.
#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/rows.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

template <Reduction R, class V>
HWY_INLINE V combined(V a, V b) {
    return R == Reduction::Max ? vectorMax(a, b) : hn::Add(a, b);
}

template <Reduction R>
HWY_INLINE void combineRun(const float* from, float* to, int64_t count) {
    forEachVector(count, [&](auto d, int64_t i) HWY_ATTR {
        hn::StoreU(combined<R>(hn::LoadU(d, to + i), hn::LoadU(d, from + i)), d, to + i);
    });
}

void copyRows(const RowBlock& given) {
    for (RowBlock row = given; row.rows > 0; --row.rows, row.from += row.fromStride, row.to += row.toStride)
        forEachVector(row.columns, [&](auto d, int64_t i)
                                       HWY_ATTR { hn::StoreU(hn::LoadU(d, row.from + i), d, row.to + i); });
}

void fillRows(const RowBlock& block) {
    auto [from, fromStride, to, toStride, rows, columns] = block;
    for (; rows > 0; --rows, from += fromStride, to += toStride) {
        const auto value = hn::Set(Vectors(), *from);
        for (int64_t i = 0; i < columns; i += kLanes) hn::StoreU(value, Vectors(), to + i);
    }
}

void transposeRows(const RowBlock& block) {
    const auto [from, fromStride, to, toStride, rows, columns] = block;
    int64_t column = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::Full128<float> d;
    for (; column + 4 <= columns; column += 4) {
        const float* in = from + column * fromStride;
        float* out = to + column;
        int64_t row = 0;
        for (; row + 4 <= rows; row += 4, in += 4, out += 4 * toStride) {
            const auto a = hn::LoadU(d, in);
            const auto b = hn::LoadU(d, in + fromStride);
            const auto c = hn::LoadU(d, in + 2 * fromStride);
            const auto e = hn::LoadU(d, in + 3 * fromStride);
            const auto lowEven = hn::InterleaveLower(d, a, c);
            const auto lowOdd = hn::InterleaveLower(d, b, e);
            const auto highEven = hn::InterleaveUpper(d, a, c);
            const auto highOdd = hn::InterleaveUpper(d, b, e);
            hn::StoreU(hn::InterleaveLower(d, lowEven, lowOdd), d, out);
            hn::StoreU(hn::InterleaveUpper(d, lowEven, lowOdd), d, out + toStride);
            hn::StoreU(hn::InterleaveLower(d, highEven, highOdd), d, out + 2 * toStride);
            hn::StoreU(hn::InterleaveUpper(d, highEven, highOdd), d, out + 3 * toStride);
        }
        for (; row < rows; ++row, ++in, out += toStride) {
            for (int64_t next = 0; next < 4; ++next) out[next] = in[next * fromStride];
        }
    }
#endif
    for (; column < columns; ++column) {
        for (int64_t row = 0; row < rows; ++row)
            to[row * toStride + column] = from[column * fromStride + row];
    }
}

template <Reduction R>
void combineRows(const RowBlock& block) {
    auto [from, fromStride, to, toStride, rows, columns] = block;
    for (; rows > 0; --rows, from += fromStride, to += toStride) combineRun<R>(from, to, columns);
}

template <Reduction R>
HWY_INLINE float foldLanes(hn::Vec<Vectors> values) {
    const Vectors d;
    if (R == Reduction::Sum) return hn::GetLane(hn::SumOfLanes(d, values));
    return hn::AllFalse(d, hn::IsNaN(values)) ? hn::GetLane(hn::MaxOfLanes(d, values)) : kNan;
}

template <Reduction R>
void foldRows(const RowBlock& block) {
    const Vectors d;
    const Scalars single;
    auto [from, fromStride, to, toStride, rows, columns] = block;
    for (; rows > 0; --rows, from += fromStride, to += toStride) {
        auto total = hn::LoadU(single, to);
        int64_t i = 0;
        if (columns >= kLanes) {
            auto even = hn::LoadU(d, from);
            auto odd = hn::Set(d, R == Reduction::Max ? -kInfinity : 0.F);
            for (i = kLanes; i + 2 * kLanes <= columns; i += 2 * kLanes) {
                odd = combined<R>(odd, hn::LoadU(d, from + i));
                even = combined<R>(even, hn::LoadU(d, from + i + kLanes));
            }
            if (i + kLanes <= columns) {
                odd = combined<R>(odd, hn::LoadU(d, from + i));
                i += kLanes;
            }
            total = combined<R>(total, hn::Set(single, foldLanes<R>(combined<R>(even, odd))));
        }
        for (; i < columns; ++i) total = combined<R>(total, hn::LoadU(single, from + i));
        hn::StoreU(total, single, to);
    }
}

void addAndFinish(const RowBlock& given, const Epilogue& wanted) {
    const RowBlock block = given;
    const Epilogue epilogue = wanted;
    for (int64_t row = 0; row < block.rows; ++row) {
        forEachVector(block.columns, [&](auto d, int64_t column) HWY_ATTR {
            const int64_t offset = row * block.toStride + column;
            const auto sum = hn::Add(hn::LoadU(d, block.to + offset),
                                     hn::LoadU(d, block.from + row * block.fromStride + column));
            hn::StoreU(finished(d, sum, epilogue, offset, column), d, block.to + offset);
        });
    }
}

void addPatches(const float* patches, std::span<const int64_t> pixels, std::span<const int64_t> taps,
                int64_t run, float* image) {
    for (const int64_t pixel : pixels) {
        for (size_t tap = 0; tap < taps.size(); tap += run, patches += run)
            combineRun<Reduction::Sum>(patches, image + pixel + taps[tap], run);
    }
}

RowRoutines chooseRows() {
    using enum Reduction;
    return {copyRows,
            fillRows,
            transposeRows,
            {combineRows<Sum>, combineRows<Max>},
            {foldRows<Sum>, foldRows<Max>},
            addAndFinish,
            addPatches};
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseRows);

RowRoutines rowRoutines() { return HWY_DYNAMIC_DISPATCH(chooseRows)(); }

}  // namespace espalier::cpu
#endif
