// A convolution with one filter for each channel. A strip of some pixels' channels stays in registers while
// the taps are walked.
#include <algorithm>

#include "core/cpu/simd/simd.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/cpu/simd/depthwise.cpp"
#include <hwy/foreach_target.h>
#include "core/cpu/simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace espalier::cpu::HWY_NAMESPACE {

using op::ConvSide;

/// The taps of one window that lie on the image, as offsets in floats.
struct Reach {
    int64_t image, weight, output;
    Size2d taps, imageSteps, weightSteps;
};

struct Sides {
    const float *first, *second;
    float* out;
    /// From one pixel of the output to the next: in the output, and in the image.
    int64_t channels, pixelStep;
    Epilogue epilogue;
};

/// For neighbouring pixels, which share each load of a weight.
template <ConvSide Result, int Pixels, int Count, class D>
HWY_INLINE void convolveStrip(D d, const Reach& reach, const Sides& sides, int64_t channel) {
    constexpr int64_t kStep = hn::MaxLanes(D());
    const auto outputAt = [&](int pixel, int part) {
        return reach.output + pixel * sides.channels + channel + part * kStep;
    };
    std::array<std::array<hn::Vec<D>, Count>, Pixels> held;
    for (int pixel = 0; pixel < Pixels; ++pixel) {
        for (int part = 0; part < Count; ++part)
            held[pixel][part] =
                Result == ConvSide::Output ? hn::Zero(d) : hn::LoadU(d, sides.second + outputAt(pixel, part));
    }
    for (int64_t row = 0; row < reach.taps[0]; ++row) {
        int64_t image = reach.image + row * reach.imageSteps[0] + channel;
        int64_t weight = reach.weight + row * reach.weightSteps[0] + channel;
        for (int64_t tap = 0; tap < reach.taps[1];
             ++tap, image += reach.imageSteps[1], weight += reach.weightSteps[1]) {
            for (int part = 0; part < Count; ++part) {
                const float* const weights = Result == ConvSide::Output  ? sides.second
                                             : Result == ConvSide::Image ? sides.first
                                                                         : sides.out;
                auto ofWeight = hn::LoadU(d, weights + weight + part * kStep);
                for (int pixel = 0; pixel < Pixels; ++pixel) {
                    const int64_t at = image + pixel * sides.pixelStep + part * kStep;
                    if constexpr (Result == ConvSide::Output) {
                        held[pixel][part] =
                            hn::MulAdd(hn::LoadU(d, sides.first + at), ofWeight, held[pixel][part]);
                    } else if constexpr (Result == ConvSide::Image) {
                        hn::StoreU(hn::MulAdd(ofWeight, held[pixel][part], hn::LoadU(d, sides.out + at)), d,
                                   sides.out + at);
                    } else {
                        ofWeight = hn::MulAdd(hn::LoadU(d, sides.first + at), held[pixel][part], ofWeight);
                    }
                }
                if constexpr (Result == ConvSide::Weight)
                    hn::StoreU(ofWeight, d, sides.out + weight + part * kStep);
            }
        }
    }
    for (int pixel = 0; Result == ConvSide::Output && pixel < Pixels; ++pixel) {
        for (int part = 0; part < Count; ++part) {
            const int64_t at = outputAt(pixel, part);
            hn::StoreU(finished(d, held[pixel][part], sides.epilogue, at, channel + part * kStep), d,
                       sides.out + at);
        }
    }
}

/// Eight sums at a time keep the processor's units busy.
template <ConvSide Result, int Pixels>
HWY_INLINE void convolvePixels(const Reach& reach, const Sides& sides) {
    constexpr int kCount = 8 / std::max(Pixels, 2);
    int64_t channel = 0;
    for (; channel + kCount * kLanes <= sides.channels; channel += kCount * kLanes)
        convolveStrip<Result, Pixels, kCount>(Vectors(), reach, sides, channel);
    for (; channel + kLanes <= sides.channels; channel += kLanes)
        convolveStrip<Result, Pixels, 1>(Vectors(), reach, sides, channel);
    for (; channel < sides.channels; ++channel)
        convolveStrip<Result, Pixels, 1>(Scalars(), reach, sides, channel);
}

/// Along one axis: the first tap that lies on the image, and how many do.
HWY_INLINE IndexRange tapsAlong(const Sliding& sliding, int axis, int64_t start) {
    const int64_t gap = sliding.window.dilation[axis];
    if (start >= 0 && start + sliding.window.span(axis) <= sliding.image[axis])
        return {0, sliding.window.size[axis]};
    const int64_t first = start < 0 ? divideUp(-start, gap) : 0;
    return {first, std::min(sliding.window.size[axis], divideUp(sliding.image[axis] - start, gap)) - first};
}

constexpr int kRunPixels = 7;

/// A run of outputs in one row, for one vector of channels. Each pixel of the image is loaded once for each
/// row of the window, and not once for each tap. `reach` is of the window's first column, even if that is
/// padding, and `columns` are those from it on that lie on the image.
template <int Width, int Stride>
HWY_INLINE void convolveRun(const Reach& reach, const Sides& sides, IndexRange columns, int64_t pixels,
                            int64_t channel) {
    const Vectors d;
    std::array<hn::Vec<Vectors>, kRunPixels> held;
#pragma GCC unroll 8
    for (int pixel = 0; pixel < kRunPixels; ++pixel) held[pixel] = hn::Zero(d);
    for (int64_t row = 0; row < reach.taps[0]; ++row) {
        std::array<hn::Vec<Vectors>, Width> weights;
#pragma GCC unroll 8
        for (int tap = 0; tap < Width; ++tap)
            weights[tap] = hn::LoadU(
                d, sides.second + reach.weight + row * reach.weightSteps[0] + tap * sides.channels + channel);
        int64_t at = reach.image + row * reach.imageSteps[0] + channel;
#pragma GCC unroll 32
        for (int column = 0; column < (kRunPixels - 1) * Stride + Width; ++column, at += sides.channels) {
            if (column < columns[0] || column >= columns[1]) continue;
            const auto value = hn::LoadU(d, sides.first + at);
#pragma GCC unroll 8
            for (int pixel = 0; pixel < kRunPixels; ++pixel) {
                if (const int tap = column - pixel * Stride; tap >= 0 && tap < Width)
                    held[pixel] = hn::MulAdd(value, weights[tap], held[pixel]);
            }
        }
    }
#pragma GCC unroll 8
    for (int pixel = 0; pixel < kRunPixels; ++pixel) {
        const int64_t at = reach.output + pixel * sides.channels + channel;
        if (pixel < pixels)
            hn::StoreU(finished(d, held[pixel], sides.epilogue, at, channel), d, sides.out + at);
    }
}

/// The forward pass of the usual windows. It takes a few channels at a time, so that their rows stay in
/// cache.
template <int Width, int Stride>
void convolveInRuns(const Sliding& sliding, IndexRange samples, const Sides& given) {
    constexpr int64_t kChannelsAtOnce = 96;
    const Sides sides = given;
    const Window& window = sliding.window;
    const int64_t channels = sliding.channels, pitch = sliding.image[1] * channels;
    Reach reach{.imageSteps = {window.dilation[0] * pitch}, .weightSteps = {Width * channels}};
    for (int64_t sample = samples[0]; sample < samples[1]; ++sample) {
        for (int64_t first = 0; first < channels; first += kChannelsAtOnce) {
            const int64_t end = std::min(channels, first + kChannelsAtOnce);
            for (int64_t row = 0; row < sliding.output[0]; ++row) {
                const int64_t top = row * window.stride[0] - window.padBefore[0];
                const IndexRange down = tapsAlong(sliding, 0, top);
                reach.taps[0] = down[1];
                reach.weight = down[0] * reach.weightSteps[0];
                for (int64_t column = 0; column < sliding.output[1]; column += kRunPixels) {
                    const int64_t left = column * Stride - window.padBefore[1];
                    reach.image = (sample * sliding.image[0] + top) * pitch + left * channels +
                                  down[0] * reach.imageSteps[0];
                    reach.output =
                        ((sample * sliding.output[0] + row) * sliding.output[1] + column) * channels;
                    const bool isInside =
                        left >= 0 && left + int64_t{kRunPixels - 1} * Stride + Width <= sliding.image[1];
                    for (int64_t channel = first; channel < end; channel += kLanes) {
                        // With constants, the tests for the edges fall away.
                        if (isInside) {
                            convolveRun<Width, Stride>(reach, sides, {0, INT32_MAX}, kRunPixels, channel);
                        } else {
                            convolveRun<Width, Stride>(reach, sides, {-left, sliding.image[1] - left},
                                                       sliding.output[1] - column, channel);
                        }
                    }
                }
            }
        }
    }
}

template <ConvSide Result>
void convolve(const Sliding& given, IndexRange samples, const float* first, const float* second, float* out,
              const Epilogue& epilogue) {
    constexpr int kPixels = 4;
    const Sliding sliding = given;
    const Window& window = sliding.window;
    const int64_t channels = sliding.channels;
    const Sides sides{first, second, out, channels, window.stride[1] * channels, epilogue};
    if (Result == ConvSide::Output && channels % kLanes == 0 && window.dilation[1] == 1 &&
        window.stride[1] <= 2 && (window.size[1] == 3 || window.size[1] == 5)) {
        constexpr std::array kRoutines{convolveInRuns<3, 1>, convolveInRuns<3, 2>, convolveInRuns<5, 1>,
                                       convolveInRuns<5, 2>};
        return kRoutines[window.size[1] - 4 + window.stride[1]](sliding, samples, sides);
    }
    const int64_t pitch = sliding.image[1] * channels;
    Reach reach{.output = samples[0] * sliding.output[0] * sliding.output[1] * channels,
                .imageSteps = {window.dilation[0] * pitch, window.dilation[1] * channels},
                .weightSteps = {window.size[1] * channels, channels}};
    for (int64_t sample = samples[0]; sample < samples[1]; ++sample) {
        const int64_t image = sample * sliding.image[0] * pitch;
        if (Result == ConvSide::Image) std::fill_n(out + image, sliding.image[0] * pitch, 0.F);
        for (int64_t row = 0; row < sliding.output[0]; ++row) {
            const int64_t top = row * window.stride[0] - window.padBefore[0];
            const IndexRange down = tapsAlong(sliding, 0, top);
            for (int64_t column = 0; column < sliding.output[1];) {
                const int64_t left = column * window.stride[1] - window.padBefore[1];
                const IndexRange across = tapsAlong(sliding, 1, left);
                reach.taps = {down[1], across[1]};
                reach.image = image + top * pitch + left * channels + down[0] * reach.imageSteps[0] +
                              across[0] * reach.imageSteps[1];
                reach.weight = down[0] * reach.weightSteps[0] + across[0] * channels;
                const bool isRun =
                    left >= 0 && left + (kPixels - 1) * window.stride[1] + window.span(1) <= sliding.image[1];
                if (isRun) {
                    convolvePixels<Result, kPixels>(reach, sides);
                } else {
                    convolvePixels<Result, 1>(reach, sides);
                }
                column += isRun ? kPixels : 1;
                reach.output += (isRun ? kPixels : 1) * channels;
            }
        }
    }
}

DepthwiseRoutine chooseDepthwise(ConvSide result) {
    using enum ConvSide;
    return std::array{convolve<Image>, convolve<Weight>, convolve<Output>}[static_cast<size_t>(result)];
}

}  // namespace espalier::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier::cpu {

HWY_EXPORT(chooseDepthwise);

DepthwiseRoutine depthwiseRoutine(op::ConvSide result) {
    return HWY_DYNAMIC_DISPATCH(chooseDepthwise)(result);
}

}  // namespace espalier::cpu
#endif
