// Arithmetic between tensors.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

Tensor add(const LayerContext& layer) {
    Tensor total = layer.x();
    for (size_t input = 1; input < layer.inputs.size(); ++input) {
        if (layer.inputs[input].shape() != total.shape()) {
            throw Error("inputs must have equal shapes, but {} and {}. {}", layer.describeInput(0),
                        layer.describeInput(input),
                        total.rank() == 4
                            ? "Match their filters and strides, or put a 1×1 convolution on one branch."
                            : "Match their units, or put a dense layer on one branch.");
        }
        total = total + layer.inputs[input];
    }
    return total;
}

}  // namespace

LayerDefinitions mathematicsLayers() {
    return {{"add",
             Family::Mathematics,
             "Adds its inputs, as in a skip connection.",
             {},
             add,
             2,
             LayerDefinition::kAnyNumber}};
}

}  // namespace espalier
