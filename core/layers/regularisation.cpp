// Layers that steady training or hold back overfitting. They act differently in evaluation.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

Tensor batchNormLayer(const LayerContext& layer) {
    const Shape sample = layer.sample();
    if (sample.empty()) throw Error("it needs channels to normalise, but {}.", layer.describeInput());
    const Shape channels{sample[0]};
    const double epsilon = layer.settings.number("epsilon");
    const Tensor scale = layer.parameter("weight", channels, {.value = 1});
    const Tensor shift = layer.parameter("bias", channels, {});
    const Tensor runningMean = layer.statistic("running_mean", channels, 0);
    const Tensor runningVariance = layer.statistic("running_var", channels, 1);
    if (!layer.network.training) {
        return frozenBatchNorm(layer.x(), scale, shift, runningMean, runningVariance, epsilon);
    }

    if (elementCount(sample) == sample[0]) layer.network.leastBatch = 2;  // One value has no variance.
    const Tensor y = batchNorm(layer.x(), scale, shift, epsilon);
    const ChannelMoments moments = channelMoments(layer.x());
    const double momentum = layer.settings.number("momentum");
    layer.blend(runningMean, moments.mean, momentum);
    layer.blend(runningVariance, moments.variance * (moments.count / (moments.count - 1)), momentum);
    return y;
}

Tensor dropout(const LayerContext& layer) {
    const double rate = layer.settings.number("rate");
    if (!layer.network.training || rate == 0) return layer.x();
    const Tensor kept = layer.noise(layer.x().shape()) - rate;
    return map(Function::Gate, {layer.x() * (1 / (1 - rate)), kept});
}

}  // namespace

LayerDefinitions regularisationLayers() {
    return {
        {"batch_norm",
         Family::Regularisation,
         "Standardises each channel over the batch, then scales and shifts it.",
         {Setting::number("momentum", 0.1, 0, 1, "How far the running statistics move towards each batch's."),
          Setting::number("epsilon", 1e-5, 1e-12, 1,
                          "Added to the variance, so that nothing is divided by zero.")},
         batchNormLayer},
        {"dropout",
         Family::Regularisation,
         "Zeroes values at random while training, and scales up the rest.",
         {Setting::number("rate", 0.2, 0, 0.99, "The share of values that are dropped.")},
         dropout},
    };
}

}  // namespace espalier
