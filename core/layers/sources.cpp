// Layers that read no other layer. Each gives a value for every sample.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

Tensor constantLayer(const LayerContext& layer) {
    const Shape& shape = layer.settings.integers("shape");
    const Numbers& values = layer.settings.numbers("value");
    if (shape.empty() || (values.size() != 1 && std::ssize(values) != elementCount(shape))) {
        throw Error("it needs a shape, and either one value or {}.", elementCount(shape));
    }
    return broadcast(constant(*layer.network.program.graph, values, shape), withBatch(shape));
}

Tensor parameterLayer(const LayerContext& layer) {
    const Shape& shape = layer.settings.integers("shape");
    if (shape.empty()) throw Error("it needs a shape of at least one length.");
    return broadcast(layer.weight("weight", shape, 0.02), withBatch(shape));
}

}  // namespace

LayerDefinitions sourceLayers() {
    const Setting shape = Setting::integers("shape", {1}, 1, 10'000'000, "Of one sample.");
    return {
        {"input",
         Family::Input,
         "The data, after its preprocessing.",
         {Setting::text("columns",
                        "The names of the table's columns that it gives, with commas between them. Empty for "
                        "all but texts, each of which needs an input that names it alone.")},
         [](const LayerContext& layer) {
             return layer.network.field(layer.name, std::string(layer.settings.word("columns")));
         },
         0,
         0},
        {"constant",
         Family::Input,
         "Fixed values.",
         {Setting::numbers("value", {0}, -1e30, 1e30, "One for the whole shape, or one for each place."),
          shape},
         constantLayer,
         0,
         0},
        LayerDefinition{
            "parameter",
            Family::Input,
            "Values that are learnt, the same for all samples. By default they start within ±0.02.",
            {shape},
            parameterLayer,
            0,
            0}
            .withWeights(),
    };
}

}  // namespace espalier
