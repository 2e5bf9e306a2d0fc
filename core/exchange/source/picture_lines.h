// The reading of a picture, in generated source and in notes on loading.
#pragma once

#include <string>

#include "core/graph/shape.h"

namespace espalier {

/// Python that turns the file `path` into `pixels`, [C, H, W], by the workbench's own rule.
std::string pictureLines(const Shape& shape, const std::string& indent);

}  // namespace espalier
