// Stretches a picture with an antialiased bilinear filter, a row at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace espalier {

/// This many values of a pixel are resized together, as red, green, blue and alpha are.
constexpr int64_t kLanes = 4;

struct RowSource {
    int height, width;
    /// Writes [width, lanes]. It is asked for each row in turn.
    std::function<void(int row, std::span<float> out)> read;
};

/// [height, width, lanes]. It lasts until this thread's next call, as fresh memory would cost more than the
/// work.
const std::vector<float>& resized(const RowSource& source, int64_t height, int64_t width);

}  // namespace espalier
