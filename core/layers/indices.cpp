// Layers that look learnt rows up by index, and never build the dense input that the indices stand for.
#include <algorithm>

#include "core/layers/catalogue.h"

namespace espalier {
namespace {

std::vector<std::string> activationNames() { return {"none", "relu", "crelu", "screlu"}; }

Tensor zeros(const LayerContext& layer, int64_t units) { return constant(*layer.x().graph, {0}, {units}); }

Tensor sparseDense(const LayerContext& layer) {
    const Preprocessed& field = layer.indexField();
    const int64_t units = layer.width("units");
    const auto [weight, bias] = layer.weightAndBias({units, field.vocabulary});
    const std::vector<std::string> names = activationNames();
    const auto activation = std::ranges::find(names, layer.settings.word("activation")) - names.begin();
    return sparseAffine(field.values, field.factors, permute(weight, {1, 0}),
                        bias ? bias : zeros(layer, units),
                        {static_cast<op::SparseAffine::Activation>(activation)});
}

Tensor embedding(const LayerContext& layer) {
    const Preprocessed& field = layer.indexField();
    const int64_t units = layer.width("units");
    const int64_t length = layer.sample()[0];
    const Shape shape{field.vocabulary, units};
    const Tensor table = layer.settings.word("initializer") == "default"
                             ? layer.parameter("weight", shape, {Initializer::Kind::Normal, 1})
                             : layer.weight("weight", shape);
    if (!field.factors) return gather(table, field.values);
    const auto oneToARow = [&](Tensor list) { return reshape(list, {length * kBatch, 1}); };
    return reshape(
        sparseAffine(oneToARow(field.values), oneToARow(field.factors), table, zeros(layer, units)),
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
