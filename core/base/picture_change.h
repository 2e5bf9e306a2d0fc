// What augmentation does to one picture. The CPU and a GPU's kernels both call these functions.
#pragma once

#include <algorithm>

#include "core/base/types.h"

namespace espalier {

/// The default changes nothing.
struct PictureChange {
    /// Each pair is for rows, then for columns.
    std::array<bool, 2> flipped{};
    Size2d shift{};
    /// Both are multiplied by the share of each side that a crop keeps.
    double cosine = 1, sine = 0;
    float brightness = 1;
    /// The rectangle that is filled with its channel's mean, after all else.
    Size2d cutStart{}, cutSize{};

    constexpr bool rotates() const { return cosine != 1 || sine != 0; }

    /// Where a row or a column comes from, if there is no rotation. What comes from outside repeats the edge.
    constexpr int64_t sourceOf(int axis, int64_t index, Size2d size) const {
        const int64_t moved = std::clamp<int64_t>(index - shift[axis], 0, size[axis] - 1);
        return flipped[axis] ? size[axis] - 1 - moved : moved;
    }

    /// A point between four pixels.
    struct Point {
        /// Of the top left one, in its channel.
        int64_t offset;
        float lower, further;

        /// `read` gives the pixel at an offset.
        template <class Read>
        constexpr float valueIn(int64_t width, const Read& read) const {
            const auto along = [&](int64_t at) {
                const float left = read(at);
                return further > 0 ? left + further * (read(at + 1) - left) : left;
            };
            const float upper = along(offset);
            return lower > 0 ? upper + lower * (along(offset + width) - upper) : upper;
        }
    };

    constexpr Point sourceOf(Size2d pixel, Size2d size) const {
        if (!rotates()) return {sourceOf(0, pixel[0], size) * size[1] + sourceOf(1, pixel[1], size), 0, 0};
        const auto lastRow = static_cast<double>(size[0] - 1), lastColumn = static_cast<double>(size[1] - 1);
        const double y = (static_cast<double>(pixel[0] - shift[0]) - lastRow / 2) * (flipped[0] ? -1 : 1);
        const double x = (static_cast<double>(pixel[1] - shift[1]) - lastColumn / 2) * (flipped[1] ? -1 : 1);
        const double row = std::clamp(cosine * y - sine * x + lastRow / 2, 0.0, lastRow);
        const double column = std::clamp(sine * y + cosine * x + lastColumn / 2, 0.0, lastColumn);
        const auto top = static_cast<int64_t>(row), left = static_cast<int64_t>(column);
        return {top * size[1] + left, static_cast<float>(row - static_cast<double>(top)),
                static_cast<float>(column - static_cast<double>(left))};
    }
};

}  // namespace espalier
