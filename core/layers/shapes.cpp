// Layers that rearrange values without changing them.
#include "core/layers/catalogue.h"

namespace espalier {

LayerDefinitions shapeLayers() {
    return {
        {"flatten",
         Family::Shaping,
         "Lays a sample out as one list of numbers.",
         {},
         [](const LayerContext& layer) {
             return reshape(layer.x(), {kBatch, elementCount(layer.sample())});
         }},
    };
}

}  // namespace espalier
