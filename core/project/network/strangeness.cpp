#include "core/project/network/strangeness.h"

#include "core/base/text.h"
#include "core/graph/composites.h"
#include "core/layers/padding.h"
#include "core/layers/spectrograms.h"

namespace espalier {
namespace {

/// How loud a few bands are, and how much that changes.
Tensor levelsOfSound(const Preprocessed& input, int64_t rate) {
    constexpr int64_t kBands = 8;
    const auto [decibels, mask] = spectrogramOf(input.values, input.mask, {rate, kBands});
    const Tensor bels = decibels * 0.1, means = meanOver(bels, mask, {2});
    return reshape(concat({means, meanOver(abs(bels - means), mask, {2})}, 1), {kBatch, 2 * kBands});
}

}  // namespace

Tensor featuresOf(const LoweredNetwork& network, const std::string& layer) {
    const LoweredLayer* found = network.find(layer);
    if (found == nullptr || !found->output || found->output.rank() < 2)
        throw Error("the network has no features in a layer {}. It is damaged.", inQuotes(layer));
    const Tensor x = found->output;
    if (x.rank() == 2) return x;
    Axes axes = allAxes(x.rank());
    std::erase_if(axes, [&](int axis) { return axis == 0 || axis == (x.rank() == 3 ? 2 : 1); });
    const Tensor pooled = mean(x, axes);
    return reshape(pooled, {kBatch, elementCount(pooled.shape())});
}

Tensor levelStatisticsOf(const LoweredNetwork& network, const Schema& schema) {
    constexpr double kLeast = 0.01;
    const Preprocessed input = schema.inputs.front().preprocess(*network.program.graph);
    if (const int64_t rate = schema.inputs.front().traits().sampleRate; rate > 0)
        return levelsOfSound(input, rate);
    const Tensor x = input.values;
    const auto overCells = [&](Tensor values) {
        return reshape(mean(values, {2, 3}), {kBatch, x.shape()[1]});
    };
    const auto contrastOf = [&](Tensor values) {
        const Tensor centred = values - mean(values, {2, 3});
        return log(sqrt(overCells(centred * centred)) + kLeast);
    };
    Tensor sharpness = overCells(x) * 0.0;
    for (const int axis : {2, 3}) {
        if (const int64_t pairs = x.shape()[axis] - 1; pairs > 0)
            sharpness = sharpness + overCells(abs(slice(x, axis, 1, pairs) - slice(x, axis, 0, pairs)));
    }
    const auto highestOf = [&](Tensor values) {
        return reshape(reduce(Reduction::Max, values, {2, 3}), {kBatch, x.shape()[1]});
    };
    return concat({overCells(x), highestOf(x), -highestOf(-x), contrastOf(x), log(sharpness + kLeast),
                   contrastOf(x - mean(x, {1}))},
                  1);
}

Strangeness strangenessOf(const LoweredNetwork& network, const Schema& schema,
                          const Familiarity& familiarity) {
    const auto known = [&](const Array& array) {
        return constant(*network.program.graph, {array.values.begin(), array.values.end()}, array.shape);
    };
    const auto standardised = [&](Tensor value, int kind) {
        return (value - familiarity.means[kind]) * (1 / familiarity.deviations[kind]);
    };
    const Tensor whitened = linear(levelStatisticsOf(network, schema) - known(familiarity.usualLevels),
                                   known(familiarity.whitening), {});
    const Tensor ofLevels = log(sum(whitened * whitened, {1}) + 1);
    if (familiarity.layer.empty()) return {ofLevels, ofLevels, standardised(ofLevels, 1)};

    const auto& [shape, centres] = familiarity.centres;
    Array lengths{{shape[0]}};
    for (auto first = centres.begin(); first != centres.end(); first += shape[1])
        lengths.values.push_back(
            static_cast<float>(std::sqrt(std::inner_product(first, first + shape[1], first, 1e-12))));
    const Tensor x = featuresOf(network, familiarity.layer);
    const Tensor nearest =
        reduce(Reduction::Max, linear(x, known(familiarity.centres), {}) / known(lengths), {1});
    const Tensor ofFeatures = -nearest / sqrt(sum(x * x, {1}) + 1e-12);
    // A sum would let typical features hide strange colours, and a network from scratch finds all pictures
    // typical.
    return {ofFeatures, ofLevels,
            map(Function::Max, {standardised(ofFeatures, 0), standardised(ofLevels, 1)})};
}

}  // namespace espalier
