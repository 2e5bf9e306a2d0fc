// A convolution with one filter for each channel. A strip of a pixel's channels stays in registers while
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
};

template <ConvSide Result, int Count, class D>
HWY_INLINE void convolveStrip(D d, const Reach& reach, const Sides& sides, int64_t channel) {
    constexpr int64_t kStep = hn::MaxLanes(D());
    std::array<hn::Vec<D>, Count> held;
    for (int part = 0; part < Count; ++part) {
        held[part] = Result == ConvSide::Output
                         ? hn::Zero(d)
                         : hn::LoadU(d, sides.second + reach.output + channel + part * kStep);
    }
    for (int64_t row = 0; row < reach.taps[0]; ++row) {
        int64_t image = reach.image + row * reach.imageSteps[0] + channel;
        int64_t weight = reach.weight + row * reach.weightSteps[0] + channel;
        for (int64_t tap = 0; tap < reach.taps[1];
             ++tap, image += reach.imageSteps[1], weight += reach.weightSteps[1]) {
            for (int part = 0; part < Count; ++part) {
                const auto given =
                    hn::LoadU(d, sides.first + (Result == ConvSide::Image ? weight : image) + part * kStep);
                if constexpr (Result == ConvSide::Output) {
                    held[part] =
                        hn::MulAdd(given, hn::LoadU(d, sides.second + weight + part * kStep), held[part]);
                } else {
                    float* to = sides.out + (Result == ConvSide::Image ? image : weight) + part * kStep;
                    hn::StoreU(hn::MulAdd(given, held[part], hn::LoadU(d, to)), d, to);
                }
            }
        }
    }
    for (int part = 0; Result == ConvSide::Output && part < Count; ++part)
        hn::StoreU(held[part], d, sides.out + reach.output + channel + part * kStep);
}

/// Along one axis: the first tap that lies on the image, and how many do.
HWY_INLINE IndexRange tapsAlong(const Sliding& sliding, int axis, int64_t start) {
    const int64_t gap = sliding.window.dilation[axis];
    if (start >= 0 && start + sliding.window.span(axis) <= sliding.image[axis])
        return {0, sliding.window.size[axis]};
    const int64_t first = start < 0 ? divideUp(-start, gap) : 0;
    return {first, std::min(sliding.window.size[axis], divideUp(sliding.image[axis] - start, gap)) - first};
}

template <ConvSide Result>
void convolve(const Sliding& given, IndexRange samples, const float* first, const float* second, float* out) {
    const Sliding sliding = given;
    const Window& window = sliding.window;
    const Sides sides{first, second, out};
    const int64_t channels = sliding.channels;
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
            for (int64_t column = 0; column < sliding.output[1]; ++column, reach.output += channels) {
                const int64_t left = column * window.stride[1] - window.padBefore[1];
                const IndexRange across = tapsAlong(sliding, 1, left);
                reach.taps = {down[1], across[1]};
                reach.image = image + top * pitch + left * channels + down[0] * reach.imageSteps[0] +
                              across[0] * reach.imageSteps[1];
                reach.weight = down[0] * reach.weightSteps[0] + across[0] * channels;
                int64_t channel = 0;
                for (; channel + 4 * kLanes <= channels; channel += 4 * kLanes)
                    convolveStrip<Result, 4>(Vectors(), reach, sides, channel);
                for (; channel + kLanes <= channels; channel += kLanes)
                    convolveStrip<Result, 1>(Vectors(), reach, sides, channel);
                for (; channel < channels; ++channel)
                    convolveStrip<Result, 1>(Scalars(), reach, sides, channel);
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
