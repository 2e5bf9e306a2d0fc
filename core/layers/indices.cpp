// Layers that look learnt rows up by index, and never build the dense input that the indices stand for.
#include <algorithm>

#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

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
    Tensor factors = field.factors;
    if (const double rate = layer.settings.number("dropout"); rate > 0 && layer.network.training) {
        const Tensor kept = less(scalar(weight, rate), layer.noise(field.values.shape())) * (1 / (1 - rate));
        factors = factors ? factors * kept : kept;
    }
    return sparseAffine(field.values, factors, permute(weight, {1, 0}), bias ? bias : zeros(layer, units),
                        {static_cast<op::SparseAffine::Activation>(activation)});
}

Tensor embedding(const LayerContext& layer) {
    const Preprocessed& field = layer.indexField();
    const int64_t units = layer.width("units");
    const int64_t length = layer.sample()[0];
    const Shape shape{field.words ? field.words->vocabulary : field.vocabulary, units};
    const Tensor table = layer.settings.word("initializer") == "default"
                             ? layer.parameter("weight", shape, {Initializer::Kind::Normal, 1})
                             : layer.weight("weight", shape);
    if (field.words) {
        const Tensor rows = gather(table, field.words->indices);
        layer.network.masks[rows.id] = field.words->mask;
        return rows;
    }
    if (!field.factors) return gather(table, field.values);
    const auto oneToARow = [&](Tensor list) { return reshape(list, {length * kBatch, 1}); };
    return reshape(
        sparseAffine(oneToARow(field.values), oneToARow(field.factors), table, zeros(layer, units)),
        {kBatch, length, units});
}

/// Under a model in which each word has a chance of its own, whatever stands before it.
Tensor wordSurprise(const LayerContext& layer) {
    const std::optional<WordSequence>& words = layer.indexField().words;
    if (!words) throw Error("it needs a text, which {} does not give.", inQuotes(layer.inputNames.front()));
    const Tensor scores = layer.parameter("weight", {words->vocabulary, 1}, {});
    Tensor own = gather(scores, words->indices);
    // The last of our own words stands for all the unknown ones. Together they are common, but each is rare.
    if (layer.indexField().factors && !layer.network.training) {
        const Tensor isKnown =
            less(cast(words->indices), scalar(scores, static_cast<double>(words->vocabulary) - 1.5));
        own = select(reshape(isKnown, own.shape()), own, -reduce(Reduction::Max, -scores, {0}) - 1);
    }
    return log(sum(exp(scores), {0})) - reshape(meanOver(own, words->mask, {1}), {kBatch, 1});
}

}  // namespace

LayerDefinitions indexLayers() {
    return {
        LayerDefinition{
            "sparse_dense",
            Family::Learned,
            "A dense layer for a list of the inputs that are not zero.",
            {widthSetting("units", 64, "The number of outputs."),
             Setting::word("activation", activationNames(), "Applied in the same pass."), biasSetting(),
             Setting::number("dropout", 0, 0, 0.95,
                             "The share of the list that is left out of each training sample.")},
            sparseDense}
            .withWeights(),
        LayerDefinition{"embedding",
                        Family::Learned,
                        "A learnt row for each index of a list, times its value; zeros for padding. Of a "
                        "text, it takes the words in order.",
                        {widthSetting("units", 16, "The length of a row.")},
                        embedding}
            .withWeights(),
        LayerDefinition{
            "word_surprise",
            Family::Learned,
            "Learns how common each word is, and gives the mean surprise of a text's words. For anomalies.",
            {},
            wordSurprise}
            .withParameters(),
    };
}

}  // namespace espalier
