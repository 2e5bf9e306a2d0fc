// Max pooling of one channels-last image, a vector of channels at a time.
#include <algorithm>

#include "core/cpu/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd_pool.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd_math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

/// The part of one window that lies on the image, as offsets in floats.
struct Taps {
    int64_t first, rows, columns, rowStride, channels;

    int64_t at(int64_t row, int64_t column) const { return first + row * rowStride + column * channels; }
};

HWY_INLINE Taps tapsOf(const Pooling& pooling, const Pair& cell) {
    Pair begin{};
    Pair length{};
    for (const int axis : {0, 1}) {
        const int64_t start = cell[axis] * pooling.window.stride[axis] - pooling.window.padBefore[axis];
        begin[axis] = std::max<int64_t>(start, 0);
        length[axis] = std::min(start + pooling.window.size[axis], pooling.image[axis]) - begin[axis];
    }
    const int64_t rowStride = pooling.image[1] * pooling.channels;
    return {begin[0] * rowStride + begin[1] * pooling.channels, length[0], length[1], rowStride,
            pooling.channels};
}

struct Forward {
    const float* image;
    float* pooled;

    template <class D>
    HWY_INLINE void operator()(D d, const Taps& taps, int64_t cell, int64_t channel) const {
        auto best = hn::Set(d, -kInfinity);
        for (int64_t row = 0; row < taps.rows; ++row) {
            for (int64_t column = 0; column < taps.columns; ++column) {
                best = vectorMax(hn::LoadU(d, image + taps.at(row, column) + channel), best);
            }
        }
        hn::StoreU(best, d, pooled + cell + channel);
    }
};

struct Backward {
    const float* image;
    const float* gradient;
    float* out;

    template <class D>
    HWY_INLINE void operator()(D d, const Taps& taps, int64_t cell, int64_t channel) const {
        const auto one = hn::Set(d, 1.F);
        auto best = hn::Set(d, -kInfinity);
        auto winner = hn::Zero(d);
        auto tap = hn::Zero(d);
        for (int64_t row = 0; row < taps.rows; ++row) {
            for (int64_t column = 0; column < taps.columns; ++column, tap = hn::Add(tap, one)) {
                const auto value = hn::LoadU(d, image + taps.at(row, column) + channel);
                const auto wins = hn::Or(hn::Gt(value, best), hn::IsNaN(value));
                best = hn::IfThenElse(wins, value, best);
                winner = hn::IfThenElse(wins, tap, winner);
            }
        }
        const auto share = hn::LoadU(d, gradient + cell + channel);
        tap = hn::Zero(d);
        for (int64_t row = 0; row < taps.rows; ++row) {
            for (int64_t column = 0; column < taps.columns; ++column, tap = hn::Add(tap, one)) {
                float* to = out + taps.at(row, column) + channel;
                hn::StoreU(hn::Add(hn::LoadU(d, to), hn::IfThenElseZero(hn::Eq(winner, tap), share)), d, to);
            }
        }
    }
};

template <class Body>
HWY_INLINE void forEachWindow(const Pooling pooling, const Body body) {
    const hn::CappedTag<float, kMostLanes> vectors;
    const auto lanes = static_cast<int64_t>(hn::Lanes(vectors));
    for (int64_t row = 0; row < pooling.pooled[0]; ++row) {
        for (int64_t column = 0; column < pooling.pooled[1]; ++column) {
            const Taps taps = tapsOf(pooling, {row, column});
            const int64_t cell = (row * pooling.pooled[1] + column) * pooling.channels;
            int64_t channel = 0;
            for (; channel + lanes <= pooling.channels; channel += lanes) body(vectors, taps, cell, channel);
            for (; channel < pooling.channels; ++channel)
                body(hn::CappedTag<float, 1>(), taps, cell, channel);
        }
    }
}

void poolForward(const Pooling& pooling, const float* image, float* pooled) {
    forEachWindow(pooling, Forward{image, pooled});
}

void poolBackward(const Pooling& pooling, const float* image, const float* gradient, float* out) {
    std::fill_n(out, pooling.image[0] * pooling.image[1] * pooling.channels, 0.F);
    forEachWindow(pooling, Backward{image, gradient, out});
}

PoolRoutines choosePool() { return {poolForward, poolBackward}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(choosePool);

PoolRoutines poolRoutines() { return HWY_DYNAMIC_DISPATCH(choosePool)(); }

}  // namespace espalier::cpu
#endif
