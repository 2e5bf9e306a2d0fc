// Layers that look learnt rows up by index, and never build the dense input that the indices stand for.
#include <algorithm>

#include "core/layers/catalogue.h"

namespace espalier {
namespace {

std::vector<std::string> activationNames() { return {"none", "relu", "crelu", "screlu"}; }

Tensor zeros(const LayerContext& layer, int64_t units) { return constant(*layer.x().graph, {0}, {units}); }

Tensor sparseDense(const LayerContext& layer) {
    const IndexField& field = layer.indexField();
    const int64_t units = layer.width("units");
    const auto [weight, bias] = layer.weightAndBias({units, field.features});
    const std::vector<std::string> names = activationNames();
    const auto activation = std::ranges::find(names, layer.settings.word("activation")) - names.begin();
    return sparseAffine(field.indices, field.values, permute(weight, {1, 0}),
                        bias ? bias : zeros(layer, units),
                        {static_cast<op::SparseAffine::Activation>(activation)});
}

Tensor embedding(const LayerContext& layer) {
    const IndexField& field = layer.indexField();
    const int64_t units = layer.width("units");
    const int64_t length = layer.sample()[0];
    const Shape shape{field.features, units};
    const Tensor table = layer.settings.word("initializer") == "default"
                             ? layer.parameter("weight", shape, {Initializer::Kind::Normal, 1})
                             : layer.weight("weight", shape);
    const auto oneToARow = [&](Tensor list) { return list ? reshape(list, {length * kBatch, 1}) : list; };
    return reshape(
        sparseAffine(oneToARow(field.indices), oneToARow(field.values), table, zeros(layer, units)),
        {kBatch, length, units});
}

}  // namespace

LayerDefinitions indexLayers() {
    return {
        LayerDefinition{
            "sparse_dense",
            Family::Learned,
            "A dense layer for a list of the inputs that are not zero.",
            {widthSetting("units", 64, "The number of outputs."),
             Setting::word("activation", activationNames(), "Applied in the same pass."), biasSetting()},
            sparseDense}
            .withWeights(),
        LayerDefinition{"embedding",
                        Family::Learned,
                        "A learnt row for each index of a list, times its value; zeros for padding.",
                        {widthSetting("units", 16, "The length of a row.")},
                        embedding}
            .withWeights(),
    };
}

}  // namespace espalier
