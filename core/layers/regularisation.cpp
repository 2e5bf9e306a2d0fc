// Layers that steady training or hold back overfitting. They act differently in evaluation.
#include <numbers>

#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

namespace espalier {
namespace {

Tensor batchNormLayer(const LayerContext& layer) {
    const Shape sample = layer.sample();
    const Shape channels{sample[0]};
    const double epsilon = layer.settings.number("epsilon");
    const Tensor scale = layer.parameter("weight", channels, {.value = 1});
    const Tensor shift = layer.parameter("bias", channels, {});
    const Tensor runningMean = layer.statistic("running_mean", channels, 0);
    const Tensor runningVariance = layer.statistic("running_var", channels, 1);
    if (!layer.network.training || layer.settings.flag("frozen")) {
        return frozenBatchNorm(layer.x(), scale, shift, runningMean, runningVariance, epsilon);
    }

    if (elementCount(sample) == sample[0]) layer.network.leastBatch = 2;  // One value has no variance.
    ChannelMoments moments = channelMoments(layer.x());
    Tensor y = batchNorm(layer.x(), scale, shift, epsilon);
    if (const Tensor mask = layer.mask()) {
        moments.mean = meanOver(layer.x(), mask, moments.axes);
        const Tensor centred = layer.x() - moments.mean;
        moments.variance = meanOver(centred * centred, mask, moments.axes);
        moments.count = map(Function::Max, {sum(mask, moments.axes), scalar(mask, 2)});
        const Shape each{sample[0], 1};
        y = centred * (reshape(scale, each) / sqrt(moments.variance + epsilon)) + reshape(shift, each);
    }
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

/// Over the last axes of each sample. RMS normalisation neither centres nor shifts.
Tensor normaliseSample(const LayerContext& layer, bool centred) {
    Axes axes = allAxes(layer.x().rank());
    axes.erase(axes.begin(), axes.begin() + layer.axis());
    const Shape shape = permuted(layer.x().shape(), axes);
    const Tensor x = layer.x(), scale = layer.parameter("weight", shape, {.value = 1});
    const double epsilon = layer.settings.number("epsilon");
    const Tensor shift = centred ? layer.parameter("bias", shape, {}) : Tensor();
    const Tensor mask = layer.mask() && stepsAxisOf(layer.mask()) >= layer.axis() ? layer.mask() : Tensor();
    if (centred && !mask) return layerNorm(x, scale, shift, epsilon);
    const Tensor offsets = centred ? x - meanOver(x, mask, axes) : x;
    const Tensor scaled = offsets * (1 / sqrt(meanOver(offsets * offsets, mask, axes) + epsilon)) * scale;
    return centred ? scaled + shift : scaled;
}

/// Each channel is reduced by itself first, so that the image keeps its layout.
Tensor groupNorm(const LayerContext& layer) {
    const Tensor x = layer.x();
    const int64_t channels = x.shape()[1], groups = layer.settings.integer("groups");
    if (channels % groups != 0)
        throw Error("groups must divide its {} channels, but is {}.", channels, groups);
    Axes cells = allAxes(x.rank());
    cells.erase(cells.begin(), cells.begin() + 2);
    Shape perChannel(x.rank() - 1, 1);
    perChannel[0] = channels;
    const auto meanOfGroups = [&](Tensor values) {
        const Tensor own = reshape(cells.empty() ? values : meanOver(values, layer.mask(), cells),
                                   {kBatch, groups, channels / groups});
        return reshape(broadcast(mean(own, {2}), own.shape()), withBatch(perChannel));
    };
    const Tensor centred = x - meanOfGroups(x);
    const Tensor factor = reshape(layer.parameter("weight", {channels}, {.value = 1}), perChannel) /
                          sqrt(meanOfGroups(centred * centred) + layer.settings.number("epsilon"));
    return centred * factor + reshape(layer.parameter("bias", {channels}, {}), perChannel);
}

/// By the method of Box and Muller.
Tensor gaussianNoise(const LayerContext& layer) {
    if (!layer.network.training) return layer.x();
    const Tensor radius = sqrt(log(1 - layer.noise(layer.x().shape(), 0)) * -2);
    const Tensor angle = layer.noise(layer.x().shape(), 1) * (2 * std::numbers::pi);
    return layer.x() + radius * map(Function::Cos, {angle}) * layer.settings.number("deviation");
}

}  // namespace

LayerDefinitions regularisationLayers() {
    constexpr Family kFamily = Family::Regularisation;
    const Setting epsilon = Setting::number("epsilon", 1e-5, 1e-12, 1,
                                            "Added to the variance, so that nothing is divided by zero.");
    const Setting firstAxis = axisSetting(-1, "It normalises over this axis and all after it.");
    return {
        LayerDefinition{"batch_norm",
                        kFamily,
                        "Standardises each channel over the batch, then scales and shifts it.",
                        {Setting::number("momentum", 0.1, 0, 1,
                                         "How far the running statistics move towards each batch's."),
                         epsilon},
                        batchNormLayer}
            .withParameters(),
        LayerDefinition{"layer_norm",
                        kFamily,
                        "Standardises within each sample, then scales and shifts.",
                        {firstAxis, epsilon},
                        [](const LayerContext& layer) { return normaliseSample(layer, true); }}
            .withParameters(),
        LayerDefinition{
            "group_norm",
            kFamily,
            "Standardises groups of channels within each sample, then scales and shifts. It suits very small "
            "batches.",
            {Setting::integer("groups", 8, 1, 1'000'000, "How many groups the channels form."), epsilon},
            groupNorm}
            .withParameters(),
        LayerDefinition{"rms_norm",
                        kFamily,
                        "Divides by the root mean square within each sample, then scales.",
                        {firstAxis, epsilon},
                        [](const LayerContext& layer) { return normaliseSample(layer, false); }}
            .withParameters(),
        {"dropout",
         kFamily,
         "Zeroes values at random while training, and scales up the rest.",
         {Setting::number("rate", 0.2, 0, 0.99, "The share of values that are dropped.")
              .withStops({0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8})},
         dropout},
        {"gaussian_noise",
         kFamily,
         "Adds normal noise while training.",
         {Setting::number("deviation", 0.1, 0, 1e6, "The size of the noise.")},
         gaussianNoise},
    };
}

}  // namespace espalier
