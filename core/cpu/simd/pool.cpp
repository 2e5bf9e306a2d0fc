// Max pooling of one channels-last image, a vector of channels at a time.
#include <algorithm>

#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/pool.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

/// The part of one window that lies on the image, as offsets in floats.
template <class Length>
struct TapsOf {
    int64_t first, rowStride, channels;
    Length rows, columns;

    int64_t at(int64_t row, int64_t column) const { return first + row * rowStride + column * channels; }
};
using Taps = TapsOf<int64_t>;
/// The commonest window is too small to carry the cost of its loops.
using SquareOfFour = TapsOf<std::integral_constant<int64_t, 2>>;

HWY_INLINE Taps tapsOf(const Sliding& pooling, const Size2d& cell) {
    Size2d begin{};
    Size2d length{};
    for (const int axis : {0, 1}) {
        const int64_t start = cell[axis] * pooling.window.stride[axis] - pooling.window.padBefore[axis];
        begin[axis] = std::max<int64_t>(start, 0);
        length[axis] = std::min(start + pooling.window.size[axis], pooling.image[axis]) - begin[axis];
    }
    const int64_t rowStride = pooling.image[1] * pooling.channels;
    return {begin[0] * rowStride + begin[1] * pooling.channels, rowStride, pooling.channels, length[0],
            length[1]};
}

struct Forward {
    const float* image;
    float* pooled;

    template <class D, class Length>
    HWY_INLINE void operator()(D d, const TapsOf<Length>& taps, int64_t cell, int64_t channel) const {
        auto best = hn::Set(d, -kInfinity);
        for (int64_t row = 0; row < taps.rows; ++row) {
            for (int64_t column = 0; column < taps.columns; ++column) {
                best = vectorMax(hn::LoadU(d, image + taps.at(row, column) + channel), best);
            }
        }
        hn::StoreU(best, d, pooled + cell + channel);
    }
};

template <bool Adds>
struct Backward {
    const float* image;
    const float* gradient;
    float* out;

    template <class D, class Length>
    HWY_INLINE void operator()(D d, const TapsOf<Length>& taps, int64_t cell, int64_t channel) const {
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
        const auto parallelFor = hn::LoadU(d, gradient + cell + channel);
        tap = hn::Zero(d);
        for (int64_t row = 0; row < taps.rows; ++row) {
            for (int64_t column = 0; column < taps.columns; ++column, tap = hn::Add(tap, one)) {
                float* to = out + taps.at(row, column) + channel;
                const auto own = hn::IfThenElseZero(hn::Eq(winner, tap), parallelFor);
                hn::StoreU(Adds ? hn::Add(hn::LoadU(d, to), own) : own, d, to);
            }
        }
    }
};

template <class Length, class Body>
HWY_INLINE void forEachChannel(const TapsOf<Length> taps, int64_t cell, const Body& body) {
    forEachVector(taps.channels, [&](auto d, int64_t channel) HWY_ATTR { body(d, taps, cell, channel); });
}

template <class Body>
HWY_INLINE void forEachWindow(const Sliding pooling, const Body body) {
    for (int64_t row = 0; row < pooling.output[0]; ++row) {
        for (int64_t column = 0; column < pooling.output[1]; ++column) {
            const Taps taps = tapsOf(pooling, {row, column});
            const int64_t cell = (row * pooling.output[1] + column) * pooling.channels;
            if (taps.rows == 2 && taps.columns == 2) {
                forEachChannel(SquareOfFour{taps.first, taps.rowStride, taps.channels}, cell, body);
            } else {
                forEachChannel(taps, cell, body);
            }
        }
    }
}

void poolForward(const Sliding& pooling, const float* image, float* pooled) {
    forEachWindow(pooling, Forward{image, pooled});
}

void poolBackward(const Sliding& pooling, const float* image, const float* gradient, float* out) {
    const Window& window = pooling.window;
    const auto coversOnce = [&](int axis) {
        return window.stride[axis] == window.size[axis] &&
               pooling.output[axis] * window.size[axis] >= window.padBefore[axis] + pooling.image[axis];
    };
    if (coversOnce(0) && coversOnce(1)) return forEachWindow(pooling, Backward<false>{image, gradient, out});
    std::fill_n(out, pooling.image[0] * pooling.image[1] * pooling.channels, 0.F);
    forEachWindow(pooling, Backward<true>{image, gradient, out});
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
