// Layers that make an image smaller.
#include "core/layers/catalogue.h"
#include "core/layers/window_settings.h"

namespace espalier {
namespace {

Tensor maxPool2d(const LayerContext& layer) {
    layer.requireImage();
    const Pair size = layer.settings.pair("size");
    const Pair stride = layer.settings.word("stride") == "size" ? size : layer.settings.pair("stride");
    return maxPool(layer.x(), padded({size, stride}, layer));
}

Tensor globalAveragePool2d(const LayerContext& layer) {
    layer.requireImage();
    return reshape(mean(layer.x(), {2, 3}), {kBatch, layer.sample()[0]});
}

}  // namespace

LayerDefinitions poolingLayers() {
    return {
        {"max_pool2d",
         Family::Pooling,
         "Keeps the largest value in each window of an image.",
         {Setting::pair("size", 2, 1, kLargestWindow, "The size of a window."),
          Setting::pair("stride", 1, 1, kLargestWindow, "How far a window moves at a time.")
              .orWords({"size"})
              .withDefault("size"),
          paddingSetting("valid")},
         maxPool2d},
        {"global_avg_pool2d",
         Family::Pooling,
         "Averages each channel over the whole image.",
         {},
         globalAveragePool2d},
    };
}

}  // namespace espalier
