// What convolutions and poolings have in common. A signal is handled as an image one row high.
#pragma once

#include "core/layers/layer.h"

namespace espalier {

/// Over signals (one axis) or over images (two).
struct Sliding {
    int axes;

    /// "conv" becomes "conv1d" or "conv2d".
    std::string type(const std::string& stem) const { return stem + (axes == 1 ? "1d" : "2d"); }
    std::string noun() const { return axes == 1 ? "a signal" : "an image"; }

    Setting sizeSetting(std::string name, int64_t defaultValue, int64_t least, std::string help) const;
    Setting paddingSetting(std::vector<std::string> words) const;

    /// The layer's input as [N, C, H, W]. Throws if it is not of this kind.
    Tensor image(const LayerContext& layer) const;
    /// Drops the axis that image() added.
    Tensor result(Tensor image) const;
    /// A size setting; for a signal, its height is `height`.
    Size2d size(const LayerContext& layer, std::string_view setting, int64_t height = 1) const;
    /// Fills in the padding of a window over the layer's input.
    Window padded(Window window, const LayerContext& layer) const;
    /// As result(), for a window that slid over the layer's input. A padded signal's mask follows the window.
    Tensor result(Tensor image, const Window& window, const LayerContext& layer) const;
    /// That of a padded signal, as an image; else none.
    Tensor mask(const LayerContext& layer) const;
};

}  // namespace espalier
