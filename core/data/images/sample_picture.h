// Samples of [channels, height, width] as pictures to look at.
#pragma once

#include <QImage>

#include "core/graph/program.h"
#include "core/inputs/input.h"
#include "core/samples/samples.h"

namespace espalier {

/// Empty if the picture cannot be read.
std::vector<float> pixelsOf(const Samples& samples, const InputSchema& input, int32_t row);
/// Raw values have no set range, so they are stretched to their own.
QImage imageOf(const std::vector<float>& values, const InputSchema& input);
/// `shape` is [channels, height, width]. `least` is black, and `most` is white.
QImage imageOf(std::span<const float> values, const Shape& shape, float least, float most);
/// As the network gets it. Black if it cannot be read.
QImage pictureOf(const Samples& samples, const InputSchema& input, int32_t row);

/// A sample's own file; empty if it has none.
inline Path fileOf(const Samples& samples, int32_t row) {
    return samples.files ? (*samples.files)[row] : Path();
}
/// In its own proportions, with no side over `longestSide`. Null if it is no picture in grey or colour.
QImage originalPicture(const Path& file, int64_t longestSide);

/// The picture dimmed, and lit where `heat`, of [rows, columns] and any size, is above zero.
QImage withHeatMap(const QImage& picture, const Array& heat);

}  // namespace espalier
