#include "core/project/scene_templates.h"

#include <cmath>

#include "core/project/network/costs.h"
#include "core/project/template_parts.h"

namespace espalier::templates {
namespace {

/// At a half of the picture's sides, a quarter, and so on.
constexpr std::array<int64_t, 6> kFilters{16, 32, 64, 96, 128, 128};

/// Down to where a cell's neighbours span the picture, so that large objects are seen whole.
Names appendEncoder(Project& project, const DataOutline& data) {
    Names skips;
    // Noise and blur are local.
    const size_t most = data.schema.target.scene.value().classes.empty() ? 3 : kFilters.size();
    for (int64_t side = std::max(data.inputShape()[1], data.inputShape()[2]);
         skips.size() < 2 || (side > 8 && skips.size() < most); side /= 2)
        skips.push_back(appendBlock(project, fmt::format("down{}", skips.size() + 1), "encoder_stage",
                                    kFilters[skips.size()]));
    return skips;
}

/// More pictures and more classes repay more steps, up to what two cores do in some minutes.
void setSceneTraining(Project& project, const DataOutline& data) {
    constexpr int64_t kBatchSize = 8, kMostEpochs = 40;
    constexpr double kDrawsOfOnePicture = 500, kMostMultiplyAdds = 1.4e13;
    double multiplyAdds = 1;
    for (const Cost& cost : costsOfLayers(lowerNetwork(project, data.schema, Mode::Training), 1))
        multiplyAdds += cost.multiplyAdds;
    const SceneSchema& scene = data.schema.target.scene.value();
    const double kinds = std::max(
        2.0, static_cast<double>(scene.classes.size() + (&data.schema.task() == &detectionTask() ? 1 : 0)));
    const auto pictures = static_cast<double>(data.trainingSamples);
    const double drawn = std::min(kDrawsOfOnePicture * std::sqrt(pictures * scene.tiles * kinds),
                                  kMostMultiplyAdds / multiplyAdds);
    const auto draws = static_cast<int64_t>(std::ceil(drawn / pictures / kMostEpochs));
    Training& training = project.training;
    // Muon learns whole masks and boxes faster, but runs wild on the pixels between strokes.
    const bool hasStrokes = scene.labelled < 0.7;
    training.optimizer = hasStrokes ? Choice{"adamw", {}} : Choice{"muon", {{"weight_decay", 0.4}}};
    training.schedule = {"linear", {{"warmup", 0.05}}};
    training.settings = {
        {"learning_rate", hasStrokes ? 0.01 : 0.02},
        {"batch_size", kBatchSize},
        {"epochs", std::max<int64_t>(2, std::llround(drawn / pictures / static_cast<double>(draws)))},
        {"draws", draws},
        {"settling", 0.9},
        {"seed", 1}};
    if (!scene.classes.empty()) training.settings["monitor"] = data.schema.metric().name;
}

void setSceneAugmentation(SettingValues& augment, const SceneSchema& scene) {
    const auto [upsideDown, sideways] = scene.mirrors;
    if (upsideDown || sideways)
        augment.insert({"flip", !upsideDown ? "horizontal" : sideways ? "both" : "vertical"});
    // Resampling would smooth the very noise that a restoration is to remove.
    if (!scene.classes.empty()) augment.insert({{"shift", 0.06}, {"zoom", 0.2}, {"brightness", 0.15}});
}

}  // namespace

void encoderAndDecoder(Project& project, const DataOutline& data) {
    appendDecoder(project, data, appendEncoder(project, data));
}

void appendDecoder(Project& project, const DataOutline& data, const Names& skips) {
    const SceneSchema& scene = data.schema.target.scene.value();
    const bool findsBoxes = &data.schema.task() == &detectionTask();
    const std::string input = project.network.front().name;
    std::string last = skips.back();
    for (int level = static_cast<int>(skips.size()) - 1; level >= (findsBoxes ? 2 : 1); --level)
        last = appendBlock(project, fmt::format("up{}", level), "decoder_stage",
                           std::min<int64_t>(kFilters[level - 1], 64), {last, skips[level - 1]});
    if (findsBoxes) {
        appendBlock(project, "head", "conv_norm_relu", kFilters[1]);
    } else {
        const std::string detail = appendBlock(project, "detail", "conv_norm_relu", kFilters[0], {input});
        appendBlock(project, "up0", "decoder_stage", kFilters[0], {last, detail});
    }
    append(project, "out", "conv2d", {{"filters", "auto"}, {"kernel", 1}});
    // Where the target is like the input, only the difference need be learnt.
    const ChannelScaling levels = data.schema.inputs.front().kind().channelScaling();
    if (scene.classes.empty() && data.schema.target.shape == data.inputShape() &&
        scene.origin == levels.mean.front() && scene.spread == levels.deviation.front()) {
        project.network.back().settings["initializer"] = "zeros";
        append(project, "restored", "add", {}, {"out", input});
    }
    appendLoss(project, data);
    setSceneTraining(project, data);
    setSceneAugmentation(project.data.augment, scene);
}

}  // namespace espalier::templates
