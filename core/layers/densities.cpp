// Layers that learn how their input is distributed.
#include <numbers>

#include "core/graph/composites.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

/// Each component has a triangular matrix that whitens the offsets from its centre, so that its determinant
/// is the product of its diagonal.
Tensor normalMixture(const LayerContext& layer) {
    if (layer.sample().size() > 2)
        throw Error("it needs a list of numbers, but {}. Put a flatten before it.", layer.describeInput());
    const int64_t count = layer.settings.integer("components"), features = layer.sample().back();
    const Tensor centres =
        layer.parameter("centres", {count, features},
                        count > 1 ? Initializer{Initializer::Kind::Normal, 0.7} : Initializer());
    const Tensor logScales = layer.parameter("log_scales", {count, features}, {});
    const Tensor couplings =
        reshape(layer.parameter("weight", {count * features, features}, {}), {count, features, features});
    const Tensor column = arange(couplings, 2), row = reshape(column, {features, 1});
    // Each value has many couplings, whose steps would otherwise add up to a large one.
    const Tensor whitening = couplings * less(column, row) * (1 / std::sqrt(static_cast<double>(features))) +
                             reshape(exp(logScales), {count, features, 1}) * equal(column, row);
    const Tensor shifts = sum(whitening * reshape(centres, {count, 1, features}), {2});
    const Tensor white = linear(layer.x(), reshape(whitening, {count * features, features}),
                                -reshape(shifts, {count * features}));

    Shape shape = layer.x().shape();
    shape.back() = count;
    Shape apart = shape;
    apart.push_back(features);
    const int last = layer.x().rank() - 1;
    const Tensor distances = reshape(sum(reshape(white * white, apart), {last + 1}), shape);
    // What noise of this size would add to a distance, on average.
    const Tensor blurring =
        reshape(sum(whitening * whitening, {1, 2}), {count}) * std::pow(layer.settings.number("blur"), 2);
    const Tensor logarithms = reshape(sum(logScales, {1}), {count}) +
                              logSoftmax(layer.parameter("log_shares", {count}, {}), 0) -
                              (distances + blurring) * 0.5;
    const Tensor largest = reduce(Reduction::Max, detach(logarithms), {last});
    return static_cast<double>(features) * std::log(2 * std::numbers::pi) / 2 -
           (largest + log(sum(exp(logarithms - largest), {last})));
}

}  // namespace

LayerDefinitions densityLayers() {
    return {LayerDefinition{
        "normal_mixture",
        Family::Learned,
        "Learns clusters of usual inputs, and gives how unlikely this one is: minus the logarithm of its "
        "density. In a sequence, it does so for each step.",
        {Setting::integer("components", 8, 1, 256, "The number of clusters."),
         Setting::number("blur", 0.3, 0, 1e6, "No cluster gets narrower than this, in any direction.")},
        normalMixture}
                .withParameters()};
}

}  // namespace espalier
