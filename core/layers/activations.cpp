// Functions that bend each value, and so let a network learn more than a straight line.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

LayerDefinition activation(std::string type, Function function, std::string help) {
    return {std::move(type), Family::Activation, std::move(help), {}, [function](const LayerContext& layer) {
                return map(function, {layer.x()});
            }};
}

}  // namespace

LayerDefinitions activationLayers() {
    return {
        activation("relu", Function::Relu, "Turns negative values into zero."),
        activation("sigmoid", Function::Sigmoid, "Squeezes each value into 0 to 1."),
        activation("tanh", Function::Tanh, "Squeezes each value into -1 to 1."),
    };
}

}  // namespace espalier
