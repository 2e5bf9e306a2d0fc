#include "core/layers/spectrograms.h"

#include <numbers>

#include "core/graph/composites.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

namespace espalier {
namespace {

/// For each bin a cosine, and then for each a sine, under a periodic Hann window.
Numbers windowedWaves(int64_t bins, int64_t width) {
    const double turn = 2 * std::numbers::pi / static_cast<double>(width);
    Numbers weights(2 * bins * width);
    for (int64_t step = 0; step < width; ++step) {
        const double hann = (1 - std::cos(turn * static_cast<double>(step))) / 2;
        for (int64_t bin = 0; bin < bins; ++bin) {
            weights[bin * width + step] = hann * std::cos(turn * static_cast<double>(bin * step));
            weights[(bins + bin) * width + step] = hann * std::sin(turn * static_cast<double>(bin * step));
        }
    }
    return weights;
}

Numbers triangles(const MelScale& scale, int64_t bins, double hertzOfABin) {
    const double top = std::log1p(scale.highest * static_cast<double>(scale.sampleRate) / 2 / 700);
    const auto corner = [&](int64_t index) {
        return 700 * std::expm1(top * static_cast<double>(index) / static_cast<double>(scale.bands + 1));
    };
    Numbers weights(scale.bands * bins);
    for (int64_t band = 0; band < scale.bands; ++band) {
        const double low = corner(band), middle = corner(band + 1), high = corner(band + 2);
        for (int64_t bin = 0; bin < bins; ++bin) {
            const double hertz = static_cast<double>(bin) * hertzOfABin;
            weights[band * bins + bin] =
                std::max(0.0, std::min((hertz - low) / (middle - low), (high - hertz) / (high - middle)));
        }
    }
    return weights;
}

Tensor logMel(const LayerContext& layer) {
    const Settings& settings = layer.settings;
    const Shape sample = layer.sample();
    if (sample.empty() || sample.size() > 2 || elementCount(sample) != sample[0] || maskAlong(layer, 2))
        throw Error("it needs a sound of one channel, but {}.", layer.describeInput());
    const int64_t rate =
        settings.word("rate") == "auto" ? layer.network.sampleRate : settings.integer("rate");
    if (rate == 0) throw Error("the data is no sound, so it has no sample rate. Set the layer's rate.");
    const auto [decibels, mask] =
        spectrogramOf(layer.x(), layer.mask(),
                      {rate, settings.integer("bands"), settings.number("window"), settings.number("hop"),
                       settings.number("highest"), settings.number("range"), settings.flag("relative")});
    if (mask) layer.network.masks[decibels.id] = mask;
    return decibels;
}

Tensor stripeDropout(const LayerContext& layer) {
    layer.requireRank(2, "a spectrogram of [bands, frames]");
    Tensor x = layer.x();
    for (int axis = 1; layer.network.training && axis <= 2; ++axis) {
        const Tensor mask = maskAlong(layer, axis),
                     length = mask ? lengthsOf(mask) : scalar(x, static_cast<double>(x.shape()[axis]));
        const Tensor width = layer.noise({kBatch, 1, 1}, 2 * axis) * length *
                             layer.settings.number(axis == 1 ? "bands" : "frames"),
                     middle = layer.noise({kBatch, 1, 1}, 2 * axis + 1) * length;
        Shape shape{1, 1, 1};
        shape[axis] = x.shape()[axis];
        x = x * (1 - less(abs(reshape(arange(x, axis), shape) + 0.5 - middle), width * 0.5));
    }
    return x;
}

}  // namespace

Spectrogram spectrogramOf(Tensor sound, Tensor mask, const MelScale& scale) {
    constexpr int64_t kLongestWindow = 4096;
    constexpr double kSilence = 1e-10;
    const auto rate = static_cast<double>(scale.sampleRate);
    const int64_t width = 2 * std::llround(scale.window * rate / 2), hop = std::llround(scale.hop * rate);
    if (width < 4 || width > kLongestWindow || hop < 1)
        throw Error("its window must hold 4 to {} steps and its hop at least one, but they hold {} and {}.",
                    kLongestWindow, width, hop);
    // No band reads the frequencies above the highest.
    const auto bins = static_cast<int64_t>(scale.highest * static_cast<double>(width) / 2) + 1;
    Graph& graph = *sound.graph;
    const Tensor waves = convolution(
        reshape(sound, {kBatch, 1, 1, sound.shape()[1]}),
        constant(graph, windowedWaves(bins, width), {2 * bins, 1, 1, width}), {},
        {.size = {1, width}, .stride = {1, hop}, .padBefore = {0, width / 2}, .padAfter = {0, width / 2}});
    const Tensor real = slice(waves, 1, 0, bins), imaginary = slice(waves, 1, bins, bins);
    const int64_t frames = waves.shape()[3];
    const Tensor power =
        reshape(convolution(real * real + imaginary * imaginary,
                            constant(graph, triangles(scale, bins, rate / static_cast<double>(width)),
                                     {scale.bands, bins, 1, 1}),
                            {}, {}),
                {kBatch, scale.bands, frames});
    if (mask)
        mask =
            less(reshape(arange(power, 2), {1, 1, frames}) * static_cast<double>(hop), lengthsOf(mask) + 0.5);
    const Tensor decibels =
        log(map(Function::Max, {power, scalar(power, kSilence)})) * (10 / std::numbers::ln10);
    const Tensor loudest = maxOver(decibels, mask, {1, 2}),
                 floored = map(Function::Max, {decibels, loudest - scale.range});
    return {scale.isRelative ? floored - loudest : floored, mask};
}

LayerDefinitions spectrogramLayers() {
    const MelScale usual{};
    return {{"log_mel",
             Family::Shaping,
             "Turns a sound into a spectrogram of [bands, frames], in decibels. Its bands are triangles on "
             "HTK's mel scale.",
             {Setting::integer("bands", usual.bands, 2, 256, "How many bands of pitch."),
              Setting::number("window", usual.window, 1e-4, 1, "The seconds that each frame covers."),
              Setting::number("hop", usual.hop, 1e-5, 1, "The seconds from one frame to the next."),
              Setting::number("highest", usual.highest, 0.05, 1,
                              "The top of the highest band, as a share of half the sample rate."),
              Setting::number("range", usual.range, 1, 200,
                              "Whatever is more decibels below the loudest cell is raised to that level."),
              Setting::flag("relative", usual.isRelative,
                            "Counts from the loudest cell, so that the volume makes no difference."),
              Setting::integer("rate", 1, 1, 1'000'000, "Steps in a second. By default, those of the data.")
                  .orWords({"auto"})
                  .withDefault("auto")},
             logMel},
            {"stripe_dropout",
             Family::Regularisation,
             "In training, sets a random stripe of bands and one of frames to zero.",
             {Setting::number("bands", 0.15, 0, 1, "The widest stripe, as a share of the bands."),
              Setting::number("frames", 0.15, 0, 1, "The widest stripe, as a share of the frames.")},
             stripeDropout}};
}

}  // namespace espalier
