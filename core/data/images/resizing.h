// Stretches a picture with an antialiased bilinear filter, a row at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/base/types.h"

namespace espalier {

/// This many values of a pixel are resized together, as red, green, blue and alpha are.
constexpr int64_t kLanes = 4;

struct RowSource {
    int height, width;
    /// Writes [width, lanes]. It is asked for each row in turn.
    std::function<void(int row, std::span<float> out)> read;
    int64_t lanes = kLanes;
};

/// The source's lanes must be a multiple of kLanes.
RowSource resizedRows(RowSource source, Size2d size);

/// All of its rows, as [lanes, height, width].
std::vector<float> planesOf(const RowSource& source);

/// The other way, with lanes of zeros up to a multiple of kLanes. What is no number becomes 0.
RowSource rowsOfPlanes(std::vector<float> planes, Size2d size);
/// Its first lanes alone.
RowSource withLanes(RowSource source, int64_t lanes);

}  // namespace espalier
