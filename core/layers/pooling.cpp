// Layers that make a signal or an image smaller.
#include <algorithm>

#include "core/layers/catalogue.h"
#include "core/layers/padding.h"
#include "core/layers/sliding.h"

namespace espalier {
namespace {

Window poolingWindowOf(const Sliding& over, const LayerContext& layer) {
    const Size2d size = over.size(layer, "size");
    return over.padded({size, layer.settings.word("stride") == "size" ? size : over.size(layer, "stride")},
                       layer);
}

/// A convolution of each channel with ones, divided by the number of cells that are not padding.
Tensor averagePool(Tensor x, Window window) {
    const Shape shape = maxPool(x, window).shape();
    const auto cellsAt = [&](int axis, int64_t index) {
        const int64_t start = index * window.stride[axis] - window.padBefore[axis];
        return std::min(start + window.size[axis], x.shape()[2 + axis]) - std::max<int64_t>(start, 0);
    };
    window.groups = shape[1];
    Tensor y =
        convolution(x, broadcast(scalar(x, 1), {shape[1], 1, window.size[0], window.size[1]}), {}, window);
    for (const int axis : {0, 1}) {
        Numbers shares(shape[2 + axis]);
        for (int64_t index = 0; index < std::ssize(shares); ++index)
            shares[index] = 1 / static_cast<double>(cellsAt(axis, index));
        y = y * constant(*x.graph, shares, axis == 0 ? Shape{shape[2], 1} : Shape{shape[3]});
    }
    return y;
}

Tensor pooled(Tensor x, Tensor mask, const Window& window, bool takesLargest) {
    if (!mask) return takesLargest ? maxPool(x, window) : averagePool(x, window);
    if (takesLargest) return select(maxPool(mask, window), maxPool(belowAll(x, mask), window), scalar(x, 0));
    return averagePool(x, window) / map(Function::Max, {averagePool(mask, window), scalar(x, 1e-6)});
}

void addPoolings(LayerDefinitions& layers, const Sliding over) {
    const std::vector settings{over.sizeSetting("size", 2, 1, "The size of a window."),
                               over.sizeSetting("stride", 1, 1, "How far a window moves at a time.")
                                   .orWords({"size"})
                                   .withDefault("size"),
                               over.paddingSetting({"valid", "same"})};
    for (const bool largest : {true, false}) {
        const std::string stem = largest ? "max_pool" : "avg_pool";
        const std::string keeps = largest ? "Keeps the largest value " : "Takes the mean ";
        layers.push_back({over.type(stem), Family::Pooling,
                          fmt::format("{}in each window of {}. Padding does not count.", keeps, over.noun()),
                          settings, [=](const LayerContext& layer) {
                              const Tensor x = over.image(layer);
                              const Window window = poolingWindowOf(over, layer);
                              return over.result(pooled(x, over.mask(layer), window, largest), window, layer);
                          }});
        layers.push_back({over.type("global_" + stem),
                          Family::Pooling,
                          fmt::format("{}in each channel of {}.", keeps, over.noun()),
                          {},
                          [=](const LayerContext& layer) {
                              const Tensor x = over.image(layer);
                              return reshape((largest ? maxOver : meanOver)(x, over.mask(layer), {2, 3}),
                                             {kBatch, x.shape()[1]});
                          }});
    }
}

}  // namespace

LayerDefinitions poolingLayers() {
    LayerDefinitions layers;
    for (const int axes : {1, 2}) addPoolings(layers, {axes});
    return layers;
}

}  // namespace espalier
