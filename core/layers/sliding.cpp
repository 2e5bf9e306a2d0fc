#include "core/layers/sliding.h"

#include <algorithm>

#include "core/layers/padding.h"

namespace espalier {

Setting Sliding::sizeSetting(std::string name, int64_t defaultValue, int64_t least, std::string help) const {
    constexpr int64_t kLargest = 4096;
    return (axes == 1 ? Setting::integer : Setting::pair)(std::move(name), defaultValue, least, kLargest,
                                                          std::move(help));
}

Setting Sliding::paddingSetting(std::vector<std::string> words) const {
    std::string help =
        R"(Cells added on each side. "same" keeps the size, divided by the stride; "valid" adds none.)";
    if (axes == 1) {
        words.emplace_back("causal");
        help += R"( "causal" pads only the start, so that no step sees a later one.)";
    }
    return sizeSetting("padding", 0, 0, help).orWords(std::move(words)).withDefault("valid");
}

Tensor Sliding::image(const LayerContext& layer) const {
    layer.requireRank(1 + axes,
                      axes == 1 ? "a signal of [channels, length]" : "an image of [channels, height, width]");
    const Shape sample = layer.sample();
    return axes == 1 ? reshape(layer.x(), {kBatch, sample[0], 1, sample[1]}) : layer.x();
}

Tensor Sliding::result(Tensor image) const {
    return axes == 1 ? reshape(image, {kBatch, image.shape()[1], image.shape()[3]}) : image;
}

Size2d Sliding::size(const LayerContext& layer, std::string_view setting, int64_t height) const {
    return axes == 1 ? Size2d{height, layer.settings.integer(setting)} : layer.settings.pair(setting);
}

Window Sliding::padded(Window window, const LayerContext& layer) const {
    const std::string_view rule = layer.settings.word("padding");
    if (rule.empty()) window.padBefore = window.padAfter = size(layer, "padding", 0);
    if (rule == "full") window.padBefore = window.padAfter = {window.span(0) - 1, window.span(1) - 1};
    if (rule == "causal") window.padBefore = {0, window.span(1) - 1};
    if (rule != "same") return window;
    if (mask(layer)) {
        // The usual rule goes by the length, which would then be that of the padding.
        window.padBefore = {0, (window.span(1) - 1) / 2};
        window.padAfter = {0, window.span(1) / 2};
        return window;
    }
    for (const int axis : {0, 1}) {
        const int64_t length = image(layer).shape()[2 + axis];
        const int64_t lastStart = (length - 1) / window.stride[axis] * window.stride[axis];
        const int64_t needed = std::max<int64_t>(0, lastStart + window.span(axis) - length);
        window.padBefore[axis] = needed / 2;
        window.padAfter[axis] = needed - needed / 2;
    }
    return window;
}

Tensor Sliding::mask(const LayerContext& layer) const {
    const Tensor own = axes == 1 ? maskAlong(layer, 2) : Tensor();
    return own ? reshape(own, {kBatch, 1, 1, own.shape()[2]}) : own;
}

Tensor Sliding::result(Tensor image, const Window& window, const LayerContext& layer) const {
    if (!mask(layer)) return result(image);
    const auto gained = static_cast<double>(window.padBefore[1] + window.padAfter[1] - window.span(1));
    return withLengths(
        layer, result(image), 2,
        (lengthsOf(layer.mask()) + (gained + 0.5)) * (1 / static_cast<double>(window.stride[1])));
}

}  // namespace espalier
