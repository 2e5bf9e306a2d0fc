// Winograd's transforms of tiles, a vector of channels at a time: first down the columns, then along the
// rows.
#include <algorithm>

#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/winograd.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

using Vector = hn::Vec<Vectors>;
template <int Count>
using Line = std::array<Vector, Count>;

constexpr auto kNear = static_cast<float>(kWinogradPoints[1]);
constexpr auto kFar = static_cast<float>(kWinogradPoints[3]);

HWY_INLINE Vector plusTimes(Vector start, float factor, Vector x) {
    return hn::MulAdd(hn::Set(Vectors(), factor), x, start);
}

HWY_INLINE Vector times(float factor, Vector x) { return hn::Mul(hn::Set(Vectors(), factor), x); }

struct FromImage {
    static constexpr int kIn = kWinogradSpan, kOut = kWinogradSpan;

    static HWY_INLINE Line<kOut> apply(const Line<kIn>& x) {
        constexpr float kNearSquared = kNear * kNear;
        constexpr float kFarSquared = kFar * kFar;
        const Vector nearEven = plusTimes(x[4], -kFarSquared, x[2]);
        const Vector nearOdd = plusTimes(x[3], -kFarSquared, x[1]);
        const Vector farEven = plusTimes(x[4], -kNearSquared, x[2]);
        const Vector farOdd = plusTimes(x[3], -kNearSquared, x[1]);
        return {plusTimes(nearEven, -kNearSquared, plusTimes(x[2], -kFarSquared, x[0])),
                plusTimes(nearEven, kNear, nearOdd),
                plusTimes(nearEven, -kNear, nearOdd),
                plusTimes(farEven, kFar, farOdd),
                plusTimes(farEven, -kFar, farOdd),
                plusTimes(plusTimes(x[5], -kFarSquared, x[3]), -kNearSquared, nearOdd)};
    }
};

/// Evaluates a cubic at each point.
struct FromOutput {
    static constexpr int kIn = kWinogradTile, kOut = kWinogradSpan;

    static HWY_INLINE Line<kOut> apply(const Line<kIn>& x) {
        const Vector nearEven = plusTimes(x[0], kNear * kNear, x[2]);
        const Vector nearOdd = plusTimes(x[1], kNear * kNear, x[3]);
        const Vector farEven = plusTimes(x[0], kFar * kFar, x[2]);
        const Vector farOdd = plusTimes(x[1], kFar * kFar, x[3]);
        return {x[0],
                plusTimes(nearEven, kNear, nearOdd),
                plusTimes(nearEven, -kNear, nearOdd),
                plusTimes(farEven, kFar, farOdd),
                plusTimes(farEven, -kFar, farOdd),
                x[3]};
    }
};

struct ToOutput {
    static constexpr int kIn = kWinogradSpan, kOut = kWinogradTile;

    static HWY_INLINE Line<kOut> apply(const Line<kIn>& x) {
        const Vector nearEven = hn::Add(x[1], x[2]);
        const Vector nearOdd = hn::Sub(x[1], x[2]);
        const Vector farEven = hn::Add(x[3], x[4]);
        const Vector farOdd = hn::Sub(x[3], x[4]);
        return {hn::Add(hn::Add(x[0], nearEven), farEven), plusTimes(times(kNear, nearOdd), kFar, farOdd),
                plusTimes(times(kNear * kNear, nearEven), kFar * kFar, farEven),
                plusTimes(plusTimes(x[5], kNear * kNear * kNear, nearOdd), kFar * kFar * kFar, farOdd)};
    }
};

/// A tile's pixels, some of which may lie off the image unless it is `Inside`.
template <class Float, bool Inside>
struct Pixels {
    Float* images;
    int64_t corner, pitch, channels;
    IndexRange rows, columns;

    HWY_INLINE bool has(int row, int column) const {
        return Inside || (row >= rows[0] && row < rows[1] && column >= columns[0] && column < columns[1]);
    }
    HWY_INLINE Float* at(int row, int column) const {
        return images + (corner + row * pitch + column * channels);
    }
    HWY_INLINE void store(Vector value, int row, int column, int64_t channel,
                          const Epilogue& epilogue) const {
        float* const to = at(row, column) + channel;
        hn::StoreU(finished(Vectors(), value, epilogue, to - images, channel), Vectors(), to);
    }
};

template <class Float>
struct Points {
    Float* first;
    int64_t planeFloats;

    static constexpr bool has(int, int) { return true; }
    HWY_INLINE Float* at(int row, int column) const {
        return first + (row * kWinogradSpan + column) * planeFloats;
    }
    HWY_INLINE void store(Vector value, int row, int column, int64_t channel, const Epilogue&) const {
        hn::StoreU(value, Vectors(), at(row, column) + channel);
    }
};

template <class Transform, class From, class To>
HWY_INLINE void transformTile(const From from, const To to, int64_t channels, const Epilogue& epilogue) {
    const Vectors d;
    for (int64_t next = 0; next < channels; next += kLanes) {
        const int64_t channel =
            std::min(next, channels - kLanes);  // The last vector overlaps the one before.
        std::array<Line<Transform::kIn>, Transform::kOut> half;
#pragma GCC unroll 1
        for (int column = 0; column < Transform::kIn; ++column) {
            Line<Transform::kIn> line;
#pragma GCC unroll 6
            for (int row = 0; row < Transform::kIn; ++row)
                line[row] =
                    from.has(row, column) ? hn::LoadU(d, from.at(row, column) + channel) : hn::Zero(d);
            const Line<Transform::kOut> done = Transform::apply(line);
#pragma GCC unroll 6
            for (int row = 0; row < Transform::kOut; ++row) half[row][column] = done[row];
        }
#pragma GCC unroll 1
        for (int row = 0; row < Transform::kOut; ++row) {
            const Line<Transform::kOut> done = Transform::apply(half[row]);
#pragma GCC unroll 6
            for (int column = 0; column < Transform::kOut; ++column) {
                if (to.has(row, column)) to.store(done[column], row, column, channel, epilogue);
            }
        }
    }
}

template <class Transform, class Pixel, class Point, bool Inside>
HWY_INLINE void transformEitherWay(const Pixels<Pixel, Inside> pixels, const Points<Point> points,
                                   const Epilogue& epilogue) {
    if constexpr (std::is_const_v<Pixel>) {
        transformTile<Transform>(pixels, points, pixels.channels, epilogue);
    } else {
        transformTile<Transform>(points, pixels, pixels.channels, epilogue);
    }
}

template <class Transform, class Pixel, class Point>
void transformTiles(const Tiling tiling, IndexRange tiles, Pixel* images, Point* planes,
                    const Epilogue epilogue) {
    constexpr int64_t kSide = std::is_const_v<Pixel> ? Transform::kIn : Transform::kOut;
    const auto [height, width] = tiling.size;
    const int64_t pitch = width * tiling.channels;
    for (int64_t tile = tiles[0]; tile < tiles[1]; ++tile, planes += tiling.channels) {
        const int64_t line = tile / tiling.grid[1];
        const int64_t top = line % tiling.grid[0] * kWinogradTile + tiling.origin[0];
        const int64_t left = tile % tiling.grid[1] * kWinogradTile + tiling.origin[1];
        const int64_t corner = (line / tiling.grid[0] * height + top) * pitch + left * tiling.channels;
        const Points<Point> points{planes, tiling.planeFloats};
        if (top >= 0 && left >= 0 && top + kSide <= height && left + kSide <= width) {
            transformEitherWay<Transform>(Pixels<Pixel, true>{images, corner, pitch, tiling.channels}, points,
                                          epilogue);
        } else {
            transformEitherWay<Transform>(
                Pixels<Pixel, false>{
                    images, corner, pitch, tiling.channels, {-top, height - top}, {-left, width - left}},
                points, epilogue);
        }
    }
}

template <class Transform>
void toPlanes(const Tiling& tiling, IndexRange tiles, const float* images, float* planes) {
    transformTiles<Transform>(tiling, tiles, images, planes, {});
}

void fromPlanes(const Tiling& tiling, IndexRange tiles, const float* planes, float* images,
                const Epilogue& epilogue) {
    transformTiles<ToOutput>(tiling, tiles, images, planes, epilogue);
}

WinogradRoutines chooseWinograd() { return {toPlanes<FromImage>, toPlanes<FromOutput>, fromPlanes}; }

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseWinograd);

WinogradRoutines winogradRoutines() { return HWY_DYNAMIC_DISPATCH(chooseWinograd)(); }

}  // namespace espalier::cpu
#endif
