// Layers that multiply one axis by a learnt matrix.
#include "core/graph/integers.h"
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

Tensor dense(const LayerContext& layer) {
    if (layer.sample().size() > 2) {
        throw Error("it needs a list of numbers, but {}. Put a flatten before it.", layer.describeInput());
    }
    const auto [weight, bias] = layer.weightAndBias({layer.width("units"), layer.sample().back()});
    return layer.network.simulatesInt8 ? linear(asInt8Values(layer.x()), asInt8Weights(weight), bias)
                                       : linear(layer.x(), weight, bias);
}

Tensor projection(const LayerContext& layer) {
    Axes order = allAxes(layer.x().rank());
    std::swap(order[layer.axis()], order.back());
    const Tensor x = permute(layer.x(), order);
    const auto [weight, bias] = layer.weightAndBias({layer.width("units"), x.shape().back()});
    return permute(linear(x, weight, bias), order);
}

}  // namespace

LayerDefinitions denseLayers() {
    const Setting units = widthSetting("units", 64, "The number of outputs.");
    return {
        LayerDefinition{"dense",
                        Family::Learned,
                        "Connects every input to every output; in a sequence, step by step.",
                        {units, biasSetting()},
                        dense}
            .withWeights(),
        LayerDefinition{"projection",
                        Family::Learned,
                        "A dense layer along one chosen axis.",
                        {units, axisSetting(0, "The axis that is mixed."), biasSetting()},
                        projection}
            .withWeights(),
    };
}

}  // namespace espalier
