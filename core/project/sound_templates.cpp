#include "core/project/sound_templates.h"

#include "core/project/series_templates.h"
#include "core/project/template_parts.h"

namespace espalier::templates {
namespace {

void appendSpectrogram(Project& project, const DataOutline& data, SettingValues settings) {
    // A number, such as a speed or a flow, may well show in the volume.
    if (data.schema.task().targetCells() == TargetCells::Numeric) settings["relative"] = false;
    append(project, "spectrogram", "log_mel", std::move(settings));
    append(project, "levels", "batch_norm");
    append(project, "stripes", "stripe_dropout");
}

std::string appendConvolution(Project& project, const std::string& name, SettingValues settings) {
    settings.insert({{"padding", "same"}, {"bias", false}});
    append(project, name, "conv1d", std::move(settings));
    return append(project, name + "_norm", "batch_norm");
}

void finishForSounds(Project& project, const DataOutline& data) {
    append(project, "pool", "global_avg_pool1d");
    appendHead(project, data);
    // Longer sounds cost more, and each shows more.
    const int64_t seconds = std::clamp<int64_t>(data.inputShape()[0] / data.traits().sampleRate, 1, 3);
    setSteps(project, data, 32, 3000 / seconds, 50);
    SettingValues& settings = project.training.settings;
    settings["learning_rate"] = 0.003;
    settings["settling"] = 1.0;
    settings.erase("patience");
    if (!data.schema.target.classes.empty()) settings["calibrate"] = true;
    project.data.augment.insert({{"shift", 0.15}, {"noise", 0.1}});
}

}  // namespace

void soundClassifier(Project& project, const DataOutline& data) {
    constexpr int64_t kFilters = 64;
    appendSpectrogram(project, data, {});
    // A long sound is shortened first, so that the blocks see a good part of it.
    int64_t frames = data.inputShape()[0] * 100 / data.traits().sampleRate;
    for (int stem = 1; stem == 1 || frames > 130; ++stem, frames /= 2) {
        appendConvolution(project, fmt::format("stem{}", stem),
                          {{"filters", kFilters}, {"kernel", 5}, {"stride", 2}});
        append(project, fmt::format("stem{}_relu", stem), "relu");
    }
    for (const int64_t block : {1, 2, 3}) {
        const std::string skip = project.network.back().name, name = fmt::format("block{}_", block);
        const SettingValues settings{
            {"filters", kFilters}, {"kernel", 3}, {"dilation", int64_t{1} << (block - 1)}};
        appendConvolution(project, name + "conv1", settings);
        append(project, name + "relu1", "relu");
        append(project, name + "add", "add", {},
               {appendConvolution(project, name + "conv2", settings), skip});
        append(project, name + "relu2", "relu");
    }
    finishForSounds(project, data);
}

void keywordSpotter(Project& project, const DataOutline& data) {
    // Most of its flash goes to the waves of the spectrogram, which grow with the square of the window.
    const auto rate = static_cast<double>(data.traits().sampleRate);
    appendSpectrogram(project, data,
                      {{"bands", 16},
                       {"window", 96 / std::min(rate, 16'000.0)},
                       {"hop", 0.012},
                       {"highest", std::min(0.9, 8000 / rate)}});
    for (int64_t stage = 1; const int64_t filters : {24, 24, 32}) {
        const std::string name = fmt::format("conv{}", stage++);
        appendConvolution(project, name, {{"filters", filters}, {"kernel", 5}, {"stride", 2}});
        append(project, name + "_relu", "relu");
    }
    finishForSounds(project, data);
}

void detectorOfStrangeSounds(Project& project, const DataOutline& data) {
    append(project, "spectrogram", "log_mel",
           {{"bands", 24}, {"window", 0.032}, {"hop", 0.032}, {"relative", false}});
    // If the norm could learn, it would make all frames alike.
    append(project, "levels", "batch_norm", {{"rate_factor", 0.0}});
    append(project, "frames_first", "permute");
    append(project, "surprise", "normal_mixture", {{"components", 4}, {"blur", 0.2}});
    finishForAnomalies(project, data, 400);
}

}  // namespace espalier::templates
