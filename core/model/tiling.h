// Cuts a large picture into overlapping tiles, and joins what a network gives for them. It holds one row of
// tiles at a time.
#pragma once

#include "core/base/on_progress.h"
#include "core/data/images/resizing.h"
#include "core/tasks/scene.h"

namespace espalier {

/// Writes [channels, height, width]. Several threads may call it at once.
using FillTile = std::function<void(int32_t index, std::span<float> out)>;
using TakeTile = std::function<void(int32_t index, std::span<const float> output)>;

struct Tiling {
    /// With a lane for each channel.
    RowSource picture;
    Size2d tile;
    /// The level of what lies beyond the picture.
    float fill;
    /// Runs the network on `count` tiles.
    std::function<void(int64_t count, const FillTile&, const TakeTile&)> run;
    OnProgress onProgress;
};

/// From one tile to the next, in eighths of a tile. The last tile ends with the picture.
constexpr int64_t kEighthsForPixels = 6, kEighthsForBoxes = 5;

/// For outputs of [channels, height, width]. A tile's weight falls towards its edges, so there are no seams.
/// `tiling` must outlive the result.
RowSource blendedTiles(const Tiling& tiling, int64_t channels);
/// In the picture's pixels, with the best first. An object that several tiles show is given once.
std::vector<BoundingBox> boxesInTiles(const Tiling& tiling);
/// The boxes in the output for one picture of that size, with the best first.
std::vector<BoundingBox> boxesInOutput(std::span<const float> output, Size2d size);

}  // namespace espalier
