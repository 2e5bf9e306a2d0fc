// Prepares the operands of products: narrows them to 16 bits, and lays out a convolution's patches.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "core/graph/precision.h"
#include "gpu/kernels/body.h"

namespace espalier::gpu {

/// Tensor cores round to tf32 by themselves, from floats.
constexpr int64_t bytesOf(Precision precision) {
    return precision == Precision::Bf16 || precision == Precision::F16 ? 2 : 4;
}

ESPALIER_ANYWHERE inline void storeAs(Precision precision, void* values, int64_t index, float value) {
    if (precision == Precision::Bf16) {
        static_cast<__nv_bfloat16*>(values)[index] = __float2bfloat16_rn(value);
    } else if (precision == Precision::F16) {
        static_cast<__half*>(values)[index] = __float2half_rn(value);
    } else {
        static_cast<float*>(values)[index] = value;
    }
}

struct Narrow {
    const float* source;
    void* target;
    Precision precision;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        storeAs(precision, target, index, source[index]);
    }
};

/// Writes a row [group, tap, channel in the group] for each position from `firstPosition` on. A thread
/// takes all taps of one channel, which spreads the cost of finding its position.
struct Unfold {
    const float* source;
    void* patches;
    Precision precision;
    Window window;
    /// Both have the source's channels.
    Plane from, positions;
    int64_t firstPosition;
    /// The source is a convolution's output, and the positions are its image's pixels.
    bool reversed;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const auto [sample, row, column, channel] = positions.cellAt(firstPosition * from.channels + index);
        const int64_t inGroup = from.channels / window.groups;
        const int64_t within = channel % inGroup;
        int64_t target = (index - within) * window.size[0] * window.size[1] + within;
        for (int64_t i = 0; i < window.size[0]; ++i) {
            const int64_t y = reversed ? tapping(window, 0, row, i) : tappedBy(window, 0, row, i);
            for (int64_t j = 0; j < window.size[1]; ++j, target += inGroup) {
                const int64_t x = reversed ? tapping(window, 1, column, j) : tappedBy(window, 1, column, j);
                storeAs(precision, patches, target,
                        from.holds(y, x) ? source[from.offsetOfCell({sample, y, x, channel})] : 0);
            }
        }
    }
};

}  // namespace espalier::gpu
