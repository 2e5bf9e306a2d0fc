// Layers that slide learnt filters over a signal or an image.
#include "core/graph/integers.h"
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"
#include "core/layers/sliding.h"

namespace espalier {
namespace {

Window windowOf(const Sliding& over, const LayerContext& layer) {
    const int64_t groups = layer.settings.integer("groups");
    const int64_t channels = over.image(layer).shape()[1];
    if (channels % groups != 0 || layer.width("filters") % groups != 0) {
        throw Error("groups must divide both its {} input channels and its {} filters, but is {}.", channels,
                    layer.width("filters"), groups);
    }
    return {.size = over.size(layer, "kernel"),
            .stride = over.size(layer, "stride"),
            .dilation = over.size(layer, "dilation"),
            .groups = groups};
}

/// As it is stored: a signal's has no height.
Shape storedShape(const Sliding& over, Shape weight) {
    if (over.axes == 1) weight.erase(weight.begin() + 2);
    return weight;
}

Tensor convolve(const Sliding& over, const LayerContext& layer) {
    const Tensor x = over.image(layer);
    const Window window = over.padded(windowOf(over, layer), layer);
    const Shape shape{layer.width("filters"), x.shape()[1] / window.groups, window.size[0], window.size[1]};
    const auto [weight, bias] = layer.weightAndBias(storedShape(over, shape));
    const bool rounds = layer.network.simulatesInt8;
    return over.result(convolution(rounds ? asInt8Values(x) : x,
                                   reshape(rounds ? asInt8Weights(weight) : weight, shape), bias, window),
                       window, layer);
}

Tensor spread(const Sliding& over, const LayerContext& layer) {
    const Tensor x = over.image(layer);
    Window window = windowOf(over, layer);
    window.padBefore = window.padAfter = over.size(layer, "padding", 0);
    const Size2d extra = over.size(layer, "output_padding", 0);
    const int64_t filters = layer.width("filters");
    Shape result{kBatch, filters};
    for (const int axis : {0, 1}) {
        if (extra[axis] >= window.stride[axis])
            throw Error("output_padding must be from 0 to {}, below the stride.", window.stride[axis] - 1);
        const int64_t whole =
            (x.shape()[2 + axis] - 1) * window.stride[axis] + window.span(axis) + extra[axis];
        if (whole <= 2 * window.padBefore[axis])
            throw Error("padding must be from 0 to {}, or nothing is left.", (whole - 1) / 2);
        result.push_back(whole - 2 * window.padBefore[axis]);
    }
    const Shape shape{x.shape()[1], filters / window.groups, window.size[0], window.size[1]};
    const Tensor y =
        transposedConv(x, reshape(layer.weight("weight", storedShape(over, shape)), shape), window, result);
    const Tensor made = over.result(
        layer.settings.flag("bias") ? y + reshape(layer.parameter("bias", {filters}, {}), {1, filters, 1, 1})
                                    : y);
    if (!over.mask(layer)) return made;
    const Tensor lacking = static_cast<double>(x.shape()[3]) - lengthsOf(layer.mask());
    return withLengths(layer, made, 2,
                       static_cast<double>(result[3]) - lacking * static_cast<double>(window.stride[1]));
}

std::vector<Setting> settingsOf(const Sliding& over, const std::vector<Setting>& padding) {
    std::vector<Setting> settings{
        widthSetting("filters", 32, "The number of output channels."),
        over.sizeSetting("kernel", 3, 1, "The size of a filter."),
        over.sizeSetting("stride", 1, 1, "How far a filter moves at a time."),
        over.sizeSetting("dilation", 1, 1, "The distance between a filter's cells."),
        Setting::integer("groups", 1, 1, 1'000'000, "Splits the channels into groups that do not mix."),
        biasSetting()};
    settings.insert(settings.begin() + 3, padding.begin(), padding.end());
    return settings;
}

}  // namespace

LayerDefinitions convolutionLayers() {
    LayerDefinitions layers;
    for (const Sliding over : {Sliding{1}, Sliding{2}}) {
        layers.push_back(LayerDefinition{
            over.type("conv"), Family::Learned, "Slides learnt filters over " + over.noun() + ".",
            settingsOf(over, {over.paddingSetting({"valid", "same", "full"})}),
            [over](const LayerContext& layer) {
                return convolve(over, layer);
            }}.withWeights());
        Setting& initializer = *std::ranges::find(layers.back().settings, "initializer", &Setting::name);
        initializer.words.emplace_back("whitening");
        initializer.help +=
            " With \"whitening\", the filters decorrelate the patches of the training samples.";
        layers.push_back(LayerDefinition{
            over.type("conv_transpose"), Family::Learned,
            "Makes " + over.noun() + " larger with learnt filters.",
            settingsOf(over, {over.sizeSetting("padding", 0, 0, "Cells cut from each side."),
                              over.sizeSetting("output_padding", 0, 0, "Cells added at the end.")}),
            [over](const LayerContext& layer) {
                return spread(over, layer);
            }}.withWeights());
    }
    return layers;
}

}  // namespace espalier
