// The layers that PyTorch has too, in its own words. Any other layer is written out from its operations.
#pragma once

#include <optional>

#include "core/base/setting.h"
#include "core/graph/shape.h"

namespace espalier {

struct TorchLayer {
    /// What makes its nn.Module; empty if it needs none.
    std::string module;
    /// With {0} for the module, and {1} and {2} for its inputs.
    std::string call = "{0}({1})";
};

/// The shapes are those of one sample.
std::optional<TorchLayer> torchLayerOf(const std::string& type, const Settings& settings, const Shape& input,
                                       const Shape& output);

}  // namespace espalier
