// The reading of a picture, in generated source and in notes on loading.
#pragma once

#include <string>

#include "core/graph/shape.h"

namespace espalier {

/// Python that turns the file `path` into `pixels`, [C, H, W], by the workbench's own rule.
std::string pictureLines(const Shape& shape, const std::string& indent);

/// Its first part, which gives `bands` at the picture's own size, or smaller if that is far above `size`.
std::string decodingLines(int64_t channels);
std::string indentedLines(const std::string& lines, const std::string& indent);

}  // namespace espalier
