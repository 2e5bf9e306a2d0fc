// Writes a picture as a PNG file.
#pragma once

#include "core/graph/program.h"

namespace espalier {

/// `picture` is [channels, height, width], grey or colour, with levels from 0 to 1. `bits` is 8 or 16.
std::string picturePng(const Array& picture, int bits);

}  // namespace espalier
