// A sample of three axes as a picture.
#pragma once

#include <QImage>

#include "core/project/schema.h"
#include "core/samples/samples.h"

namespace espalier::ui {

/// Empty if the picture cannot be read.
std::vector<float> pixelsOf(const Samples& samples, const InputSchema& input, int32_t row);
/// Raw values have no set range, so they are stretched to their own.
QImage imageOf(const std::vector<float>& values, const InputSchema& input);
/// Black if it cannot be read.
QImage pictureOf(const Samples& samples, const InputSchema& input, int32_t row);
/// `shape` is [channels, height, width]. `least` is black, and `most` is white.
QImage imageOf(std::span<const float> values, const Shape& shape, float least, float most);

}  // namespace espalier::ui
