// Boxes as a network learns them. For each cell of a grid it gives a score for each class, which peaks at an
// object's centre, and then that object's offset and size.
#pragma once

#include <span>

#include "core/graph/ops.h"
#include "core/tasks/scene.h"

namespace espalier {

/// The side of a cell, in the pixels that the network takes.
constexpr int64_t kCellSide = 4;
/// The offset across and down, and the logarithms of the width and the height.
constexpr int64_t kBoxValues = 4;
/// Of a box in a prediction: left, top, right and bottom as shares of the picture, the score and the class.
constexpr int64_t kBoxFields = 6;
/// The lowest threshold. Average precision counts the boxes above it.
constexpr double kFaintestScore = 0.01;
/// A box matches a true one, or repeats a better one, from this intersection over union on.
constexpr double kLeastOverlap = 0.5;

/// `grid` is the network's output for one picture. `truth` has one channel more: how much each cell's box
/// counts.
void paintBoxGrid(std::span<const BoundingBox> boxes, const Shape& grid, std::span<float> truth);

/// [N, 1, 1, 1]: a focal loss on the scores, and the size of the errors in offsets and sizes.
Tensor boxLoss(Tensor output, Tensor truth);

/// [N, candidates, kBoxFields], for pictures of that size. All fields are 0 where there is no box.
Tensor decodeBoxes(Tensor output, Size2d picture, double leastScore);

/// A list of totals, from which estimatedPrecision() works out the mean average precision.
Tensor tallyBoxes(Tensor output, Tensor truth);
double estimatedPrecision(std::span<const double> totals);

}  // namespace espalier
