// A kernel's body is a struct that is called with a thread's index. It shares nothing with other threads,
// so the host can run it too. Neighbouring indices touch neighbouring addresses.
#pragma once

#include "core/graph/op.h"

#ifdef __CUDACC__
#define ESPALIER_ANYWHERE __host__ __device__
#else
#define ESPALIER_ANYWHERE
#endif

namespace espalier::gpu {

constexpr int kWarp = 32;
constexpr int kBlock = 256;

/// The sizes of a channels-last tensor, less the batch.
struct Plane {
    int64_t height, width, channels;

    struct Cell {
        int64_t sample, row, column, channel;
    };

    ESPALIER_ANYWHERE Cell cellAt(int64_t index) const {
        const int64_t pixel = index / channels;
        const int64_t line = pixel / width;
        return {line / height, line % height, pixel % width, index % channels};
    }
    ESPALIER_ANYWHERE int64_t offsetOfCell(const Cell& cell) const {
        return ((cell.sample * height + cell.row) * width + cell.column) * channels + cell.channel;
    }
    ESPALIER_ANYWHERE bool holds(int64_t row, int64_t column) const {
        return row >= 0 && row < height && column >= 0 && column < width;
    }
};

/// Where in the image a tap of the window at `position` lies, along one axis.
ESPALIER_ANYWHERE inline int64_t tappedBy(const Window& window, int axis, int64_t position, int64_t tap) {
    return position * window.stride[axis] + tap * window.dilation[axis] - window.padBefore[axis];
}

/// The reverse: the position of the window that has this tap on `index`. Negative if there is none.
ESPALIER_ANYWHERE inline int64_t tapping(const Window& window, int axis, int64_t index, int64_t tap) {
    const int64_t scaled = index - tappedBy(window, axis, 0, tap);
    if (window.stride[axis] == 1 || scaled < 0) return scaled;
    return scaled % window.stride[axis] == 0 ? scaled / window.stride[axis] : -1;
}

}  // namespace espalier::gpu
