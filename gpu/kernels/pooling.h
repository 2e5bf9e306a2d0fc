// Max pooling. Its gradient is gathered by each cell of the image, so no two threads add to one address.
#pragma once

#include "gpu/kernels/body.h"

namespace espalier::gpu {

/// A thread for each pooled value. It stores the value, or else the tap that has it.
struct PoolWinners {
    const float* image;
    float* values;
    int32_t* taps;
    Window window;
    Plane from, pooled;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const auto [sample, row, column, channel] = pooled.cellAt(index);
        float best = 0;
        int64_t winner = -1;
        for (int64_t i = 0; i < window.size[0]; ++i) {
            for (int64_t j = 0; j < window.size[1]; ++j) {
                const int64_t y = tappedBy(window, 0, row, i);
                const int64_t x = tappedBy(window, 1, column, j);
                if (!from.holds(y, x)) continue;
                const float value = image[from.offsetOfCell({sample, y, x, channel})];
                if (winner < 0 || value > best || value != value) {
                    best = value;
                    winner = i * window.size[1] + j;
                }
            }
        }
        if (values != nullptr) {
            values[index] = best;
        } else {
            taps[index] = static_cast<int32_t>(winner);
        }
    }
};

/// A thread for each cell of the image.
struct PoolGradient {
    const int32_t* taps;
    const float* gradient;
    float* result;
    Window window;
    Plane image, pooled;

    ESPALIER_ANYWHERE void operator()(int64_t index) const {
        const auto [sample, y, x, channel] = image.cellAt(index);
        float total = 0;
        for (int64_t i = 0; i < window.size[0]; ++i) {
            const int64_t row = tapping(window, 0, y, i);
            for (int64_t j = 0; row >= 0 && j < window.size[1]; ++j) {
                const int64_t column = tapping(window, 1, x, j);
                if (!pooled.holds(row, column)) continue;
                const int64_t position = pooled.offsetOfCell({sample, row, column, channel});
                if (taps[position] == i * window.size[1] + j) total += gradient[position];
            }
        }
        result[index] = total;
    }
};

}  // namespace espalier::gpu
