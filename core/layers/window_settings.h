// The settings that convolutions and poolings have in common.
#pragma once

#include "core/layers/layer.h"

namespace espalier {

constexpr int64_t kLargestWindow = 4096;

Setting paddingSetting(std::string fallback);

/// Fills in the padding of a window over the layer's input.
Window padded(Window window, const LayerContext& layer);

}  // namespace espalier
