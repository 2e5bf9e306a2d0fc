#include "core/layers/window_settings.h"

#include <algorithm>

namespace espalier {

Setting paddingSetting(std::string fallback) {
    return Setting::
        pair("padding", 0, 0, kLargestWindow,
             "Cells added on each side. \"same\" keeps the size, divided by the stride; \"valid\" adds none.")
            .orWords({"valid", "same"})
            .withDefault(std::move(fallback));
}

Window padded(Window window, const LayerContext& layer) {
    const std::string_view rule = layer.settings.word("padding");
    if (rule.empty()) window.padBefore = window.padAfter = layer.settings.pair("padding");
    if (rule != "same") return window;
    for (const int axis : {0, 1}) {
        const int64_t length = layer.sample()[1 + axis];
        const int64_t lastStart = (length - 1) / window.stride[axis] * window.stride[axis];
        const int64_t needed = std::max<int64_t>(0, lastStart + window.span(axis) - length);
        window.padBefore[axis] = needed / 2;
        window.padAfter[axis] = needed - needed / 2;
    }
    return window;
}

}  // namespace espalier
