// Layers that multiply their input by learnt weights.
#include "core/layers/catalogue.h"
#include "core/layers/window_settings.h"

namespace espalier {
namespace {

Setting widthSetting(std::string name, int64_t fallback, const std::string& help) {
    return Setting::integer(std::move(name), fallback, 1, 10'000'000,
                            help + " \"auto\" is the target's width.")
        .orWords({"auto"});
}

Setting biasSetting() { return Setting::flag("bias", true, "Adds a learnt constant to each output."); }

Tensor dense(const LayerContext& layer) {
    const Shape sample = layer.sample();
    if (sample.empty() || sample.size() > 2) {
        throw Error("it needs a list of numbers, but {}. Put a flatten before it.", layer.describeInput());
    }
    const auto [weight, bias] = layer.weightAndBias({layer.width("units"), sample.back()});
    return linear(layer.x(), weight, bias);
}

Tensor conv2d(const LayerContext& layer) {
    layer.requireImage();
    const Window window = padded({layer.settings.pair("kernel"), layer.settings.pair("stride")}, layer);
    const auto [weight, bias] =
        layer.weightAndBias({layer.width("filters"), layer.sample()[0], window.size[0], window.size[1]});
    return convolution(layer.x(), weight, bias, window);
}

}  // namespace

LayerDefinitions learnedLayers() {
    return {
        {"dense",
         Family::Learned,
         "Connects every input to every output.",
         {widthSetting("units", 64, "The number of outputs."), biasSetting()},
         dense},
        {"conv2d",
         Family::Learned,
         "Slides learnt filters over an image.",
         {widthSetting("filters", 32, "The number of output channels."),
          Setting::pair("kernel", 3, 1, kLargestWindow, "The size of a filter."),
          Setting::pair("stride", 1, 1, kLargestWindow, "How far a filter moves at a time."),
          paddingSetting("valid"), biasSetting()},
         conv2d},
    };
}

}  // namespace espalier
