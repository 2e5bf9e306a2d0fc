// Finds pictures that are one another resized or saved again, by thumbnails of them.
#pragma once

#include <span>

#include "core/graph/shape.h"

namespace espalier {

constexpr int64_t kThumbnailSide = 12;
/// Red, green and blue, one after another.
using Thumbnail = std::array<uint8_t, 3 * kThumbnailSide * kThumbnailSide>;

/// `values` have `shape`, and `peak` is the largest magnitude among them.
Thumbnail thumbnailOf(std::span<const float> values, const Shape& shape, float peak);

/// For each, the index of the first that it is a copy of, which may be its own. Many pictures that are all
/// alike show one scene, as from a fixed camera, and are not taken for copies.
Rows firstCopies(std::span<const Thumbnail> thumbnails);

}  // namespace espalier
