// Functions that bend each value, and so let a network learn more than a straight line.
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

namespace espalier {
namespace {

using Context = const LayerContext&;

LayerDefinition plain(std::string type, std::string help, Tensor (*function)(Tensor)) {
    return {std::move(type), Family::Activation, std::move(help), {}, [function](Context layer) {
                return function(layer.x());
            }};
}

Tensor relu(Tensor x) { return map(Function::Relu, {x}); }
Tensor softplus(Tensor x) { return map(Function::Softplus, {x}); }
Tensor square(Tensor x) { return x * x; }
Tensor isPositive(Tensor x) { return less(scalar(x, 0), x); }

Tensor leakyRelu(Context layer) {
    const Tensor below = layer.x() * layer.settings.number("slope");
    return select(isPositive(layer.x()), layer.x(), below);
}

/// The branch that is not taken must stay finite too, or its gradient would be NaN.
Tensor elu(Tensor x, double alpha) {
    return select(isPositive(x), x, map(Function::Expm1, {clamp(x, -1e30, 0)}) * alpha);
}

Tensor hardSigmoid(Tensor x) { return clamp(x * (1.0 / 6) + 0.5, 0, 1); }
Tensor selu(Tensor x) { return elu(x, 1.6732632423543772) * 1.0507009873554805; }

}  // namespace

LayerDefinitions activationLayers() {
    constexpr Family kFamily = Family::Activation;
    const Setting axis = axisSetting(-1, "The axis of the classes.");
    return {
        plain("identity", "Passes its input on.", [](Tensor x) { return x; }),
        plain("relu", "Turns negative values into zero.", relu),
        {"leaky_relu",
         kFamily,
         "Makes negative values smaller.",
         {Setting::number("slope", 0.01, -10, 10, "Multiplies them.")},
         leakyRelu},
        plain("crelu", "Clamps each value to 0 to 1.", [](Tensor x) { return clamp(x, 0, 1); }),
        plain("screlu", "Clamps each value to 0 to 1, and squares it.",
              [](Tensor x) { return square(clamp(x, 0, 1)); }),
        plain("squared_relu", "The square of relu.", [](Tensor x) { return square(relu(x)); }),
        plain("sigmoid", "Squeezes each value into 0 to 1.", sigmoid),
        plain("tanh", "Squeezes each value into -1 to 1.", tanh),
        plain("softplus", "A smooth relu: log(1 + exp(x)).", softplus),
        plain("silu", "x times its sigmoid.", [](Tensor x) { return x * sigmoid(x); }),
        plain("hard_sigmoid", "A sigmoid of straight lines: x / 6 + 0.5, clamped to 0 to 1.", hardSigmoid),
        plain("hard_swish", "x times its hard sigmoid.", [](Tensor x) { return x * hardSigmoid(x); }),
        plain("mish", "x times the tanh of its softplus.", [](Tensor x) { return x * tanh(softplus(x)); }),
        plain("gelu", "x times the chance that a normal number lies below it.", gelu),
        {"elu",
         kFamily,
         "Bends negative values towards a floor.",
         {Setting::number("alpha", 1, 0, 100, "How far below zero the floor is.")},
         [](Context layer) { return elu(layer.x(), layer.settings.number("alpha")); }},
        plain("selu", "An elu that is scaled to keep values near mean 0 and deviation 1.", selu),
        {"softmax",
         kFamily,
         "Turns scores into shares that add up to 1.",
         {axis},
         [](Context layer) {
             return softmax(belowAll(layer.x(), maskAlong(layer, layer.axis())), layer.axis());
         }},
        {"log_softmax",
         kFamily,
         "The logarithm of a softmax.",
         {axis},
         [](Context layer) {
             return logSoftmax(belowAll(layer.x(), maskAlong(layer, layer.axis())), layer.axis());
         }},
    };
}

}  // namespace espalier
