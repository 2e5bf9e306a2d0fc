// Layers that learn something of their own for each column of a table.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

/// A column's values are a line through its number, plus a function of its bins that starts at zero.
Tensor numberEmbedding(const LayerContext& layer) {
    const TableParts& table = layer.table();
    if (!table.numbers) throw Error("this table has no column of numbers. Delete the layer.");
    const int64_t columns = table.numbers.shape()[1], units = layer.settings.integer("units");
    const Tensor slopes = layer.parameter(
        "slope", {columns, units}, {Initializer::Kind::Uniform, std::sqrt(3.0 / static_cast<double>(units))});
    Tensor values = reshape(table.numbers, {kBatch, columns, 1}) * slopes;
    if (table.ramps) {
        const Tensor weight = layer.parameter("weight", {columns, units, table.ramps.shape()[2]}, {});
        values = values + permute(matmul(permute(table.ramps, {1, 0, 2}), weight, {.transposeRight = true}),
                                  {1, 0, 2});
    }
    std::vector<Tensor> parts{reshape(values, {kBatch, columns * units})};
    parts.insert(parts.end(), table.others.begin(), table.others.end());
    return concat(parts, 1);
}

Tensor categoryEmbedding(const LayerContext& layer) {
    const int64_t units = layer.settings.integer("units");
    std::vector<Tensor> parts;
    for (const auto& [codes, count] : layer.table().categories) {
        const std::string part = fmt::format("weight{}", parts.size() + 1);
        parts.push_back(
            count <= units
                ? oneHot(codes, count)
                : gather(layer.parameter(part, {count, units}, {Initializer::Kind::Normal, 0.1}), codes));
    }
    if (parts.empty()) throw Error("this table has no column of categories. Delete the layer.");
    return concat(parts, 1);
}

Tensor scale(const LayerContext& layer) {
    const Shape shape =
        layer.settings.word("factors") == "each_value" ? layer.sample() : Shape{layer.sample().back()};
    const Tensor factors = layer.parameter("weight", shape, {.value = 1});
    if (const double penalty = layer.settings.number("l1"); penalty > 0)
        layer.network.penalties.push_back(sumAll(abs(factors)) * penalty);
    return layer.x() * factors;
}

}  // namespace

LayerDefinitions columnLayers() {
    return {
        LayerDefinition{"number_embedding",
                        Family::Learned,
                        "Turns each number of a table into a few values, by learnt curves over its bins.",
                        {Setting::integer("units", 4, 1, 1024, "The values for each column.")},
                        numberEmbedding}
            .withParameters(),
        LayerDefinition{
            "category_embedding",
            Family::Learned,
            "Gives each category of a table a few learnt values.",
            {Setting::integer(
                "units", 8, 1, 1024,
                "The values for each column. One with no more categories than this is left one-hot.")},
            categoryEmbedding}
            .withParameters(),
        LayerDefinition{
            "scale",
            Family::Learned,
            "Multiplies each value by a learnt factor, so that idle inputs can fade out.",
            {Setting::number("l1", 0, 0, 1e3, "Penalises this multiple of the factors' sizes."),
             Setting::word("factors", {"each_value", "each_feature"},
                           "With \"each_feature\", all steps of a sequence have the same factors.")},
            scale}
            .withParameters(),
    };
}

}  // namespace espalier
