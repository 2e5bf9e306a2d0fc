#include "core/project/series_templates.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "core/project/template_parts.h"

namespace espalier::templates {
namespace {

/// From the series' own past and the columns that are known ahead. With every column of every row, they would
/// only overfit.
Names appendLinearPaths(Project& project, const Schema& schema, bool learnsDrift) {
    const InputTraits traits = schema.inputs.front().traits();
    const bool knowsAhead = !traits.knownAhead.empty();
    std::string series = append(project, "series", "slice", {{"axis", 1}, {"stop", 1}});
    Names paths;
    if (knowsAhead) {
        // Their effect is taken out of the past, and put into the steps ahead.
        append(project, "known", "input",
               {{"columns", fmt::format("{}", fmt::join(traits.knownAhead, ", "))}});
        append(project, "effect", "dense",
               {{"units", 1}, {"bias", false}, {"initializer", "zeros"}, {"rate_factor", 10.0}});
        append(project, "without_effect", "subtract", {}, {series, "effect"});
        append(project, "past", "slice", {{"stop", traits.window}});
        append(project, "level", "slice", {{"start", -1}});
        series = append(project, "changes", "subtract", {}, {"past", "level"});
        append(project, "effect_ahead", "slice", {{"start", traits.window}}, {"effect"});
        append(project, "planned", "add", {}, {"effect_ahead", "level"});
        paths.push_back(append(project, "by_step", "flatten"));
    }
    append(project, "history", "flatten", {}, {series});
    paths.push_back(append(project, "linear", "dense",
                           {{"units", "auto"}, {"bias", learnsDrift}, {"initializer", "zeros"}}));
    return paths;
}

}  // namespace

void setSteps(Project& project, const DataOutline& data, int64_t batch, int64_t steps, int64_t epochs) {
    const int64_t samples = std::max<int64_t>(1, data.trainingSamples),
                  draws = std::clamp<int64_t>(steps * batch / (epochs * samples), 1, 1000);
    setTraining(project, {data.schema, samples * draws}, batch, steps, 4);
    if (draws > 1) project.training.settings["draws"] = draws;
}

void finishForAnomalies(Project& project, const DataOutline& data, int64_t steps) {
    append(project, "loss", "mean_loss");
    setSteps(project, data, 64, steps, 20);
    project.training.optimizer = {"adam", {}};
    SettingValues& settings = project.training.settings;
    settings["learning_rate"] = 0.02;
    // A stretch of validation rows may hold few normal ones, or none.
    settings["settling"] = 1.0;
    settings.erase("patience");
}

Diagram linearMultiStep(const Schema& schema) {
    Project project;
    project.network = {{"x", "input"}};
    if (const Names paths = appendLinearPaths(project, schema, true); paths.size() > 1)
        append(project, "out", "add", {}, paths);
    append(project, "loss", "mean_squared_error", {}, {project.network.back().name, schema.target.field});
    return {project.network};
}

void multiStepForecaster(Project& project, const DataOutline& data) {
    const InputTraits traits = data.traits();
    const std::string input = project.network.back().name;
    // A drift that was learnt goes on when the series' own has ended, and the band does not allow for that.
    Names paths = appendLinearPaths(project, data.schema, false);
    // On a short series, a hidden layer only learns the past by heart.
    const bool hasOthers =
        std::ranges::count(data.schema.inputs.front().columns(), false, &ColumnSchema::date) > 1;
    if (data.trainingSamples >= (hasOthers ? 300 : 1000)) {
        // Other columns tell mostly by their latest rows.
        const int64_t recent =
            std::min(traits.window, std::clamp<int64_t>(256 / data.inputShape()[1], 1, 24));
        append(project, "recent", "slice", {{"start", traits.window - recent}}, {input});
        append(project, "flat", "flatten");
        append(project, "hidden", "dense", {{"units", 64}});
        append(project, "act", "tanh");
        append(project, "drop", "dropout", {{"rate", 0.2}});
        paths.push_back(
            append(project, "bend", "dense",
                   {{"units", "auto"}, {"bias", false}, {"initializer", "zeros"}, {"rate_factor", 0.3}}));
    }
    if (paths.size() > 1) append(project, "out", "add", {}, paths);
    append(project, "loss", "huber", {{"delta", 3.0}});
    setSteps(project, data, data.trainingSamples > 2000 ? 128 : 32, 3000, 30);
    project.training.settings["learning_rate"] = traits.window > 100 ? 0.001 : 0.003;
    // The loss is a mean over the steps, each of which has weights of its own.
    project.training.settings["l2"] = roughly((0.002 + 1 / static_cast<double>(data.trainingSamples)) /
                                              static_cast<double>(data.schema.target.shape[0]));
    project.training.settings["averaging"] = 100;
}

void finishForRecordings(Project& project, const DataOutline& data) {
    // Recordings are mostly few, and so are those that could pick an epoch.
    if (data.trainingSamples < 2000) {
        project.training.settings["settling"] = 1.0;
        project.training.settings.erase("patience");
        project.training.settings["members"] = 3;
    }
    if (project.data.format().hasRecordings)
        project.data.augment.insert({{"shift", 0.04}, {"scale", 0.1}, {"noise", 0.03}});
    if (!data.schema.target.classes.empty()) project.training.settings["calibrate"] = true;
}

void residual1d(Project& project, const DataOutline& data) {
    int64_t length = data.inputShape()[data.traits().isRecording ? 0 : 1];
    if (data.traits().isRecording) append(project, "channels_first", "permute");
    const auto convAndNorm = [&](const std::string& name, int64_t kernel, int64_t stride, Names from = {}) {
        append(
            project, name, "conv1d",
            {{"filters", 64}, {"kernel", kernel}, {"stride", stride}, {"padding", "same"}, {"bias", false}},
            std::move(from));
        return append(project, name + "_norm", "batch_norm");
    };
    // A long recording is shortened first, so that the blocks see a good part of it.
    int64_t stem = 0;
    do {
        const int64_t stride = length > 256 ? 4 : length > 96 ? 2 : 1;
        const std::string name = ++stem == 1 ? "stem" : fmt::format("stem{}", stem);
        convAndNorm(name, 7, stride);
        append(project, name + "_relu", "relu");
        length = divideUp(length, stride);
    } while (length > 128);
    for (const std::string block : {"block1_", "block2_", "block3_"}) {
        const std::string skip = project.network.back().name;
        convAndNorm(block + "conv1", 5, 1);
        append(project, block + "relu1", "relu");
        append(project, block + "add", "add", {}, {convAndNorm(block + "conv2", 3, 1), skip});
        append(project, block + "relu2", "relu");
    }
    append(project, "pool", "global_avg_pool1d");
    appendHead(project, data);
    setSteps(project, data, data.trainingSamples > 5000 ? 64 : 16, 1500, 50);
    finishForRecordings(project, data);
}

void recurrent(Project& project, const DataOutline& data) {
    append(project, "memory", "gru",
           {{"units", 48}, {"layers", 2}, {"bidirectional", true}, {"sequence", true}});
    append(project, "pool", "mean", {{"axis", Integers{0}}});
    appendHead(project, data);
    setSteps(project, data, data.trainingSamples > 5000 ? 64 : 16, 1500, 50);
    project.training.settings["clip_norm"] = 1.0;
    finishForRecordings(project, data);
}

void detectorOfAnomalies(Project& project, const DataOutline& data) {
    const Shape& shape = data.inputShape();
    const bool isSequence =
        shape.size() == 2 && (data.traits().window > 0 || data.traits().isRecording) && shape[0] > 1;
    if (!isSequence) {
        if (shape.size() > 1) append(project, "flat", "flatten");
        const int64_t features = elementCount(shape);
        append(project, "surprise", "normal_mixture",
               {{"components",
                 features > 100 ? 1 : std::clamp<int64_t>(data.trainingSamples / (10 * features), 1, 8)}});
        finishForAnomalies(project, data);
        project.training.settings["members"] = features > 100 ? 1 : 3;
        return;
    }
    // Each step is predicted from those before it. A slow drift is then no surprise, but a jump is, and so is
    // a channel that parts from the others. Very many channels are each predicted alone.
    const int64_t lags = std::clamp<int64_t>(shape[0] / 4, 1, 4);
    append(project, "channels_first", "permute");
    append(project, "earlier", "slice", {{"axis", 1}, {"stop", -1}});
    append(project, "expected", "conv1d",
           {{"filters", shape[1]},
            {"kernel", lags},
            {"groups", shape[1] > 64 ? shape[1] : 1},
            {"initializer", "zeros"}});
    append(project, "actual", "slice", {{"axis", 1}, {"start", lags}}, {"channels_first"});
    append(project, "misses", "subtract", {}, {"actual", "expected"});
    append(project, "steps_first", "permute");
    append(project, "surprise", "normal_mixture", {{"components", 1}, {"blur", 0.1}});
    append(project, "mean_surprise", "mean", {{"axis", Integers{0}}});
    // A sensor that is stuck is all too easy to predict, so how much each channel moves is judged too.
    append(project, "later", "slice", {{"axis", 1}, {"start", 1}}, {"channels_first"});
    append(project, "changes", "subtract", {}, {"later", "earlier"});
    append(project, "sizes", "abs");
    append(project, "movement", "mean", {{"axis", Integers{1}}});
    // So low that standing still lies far from the quietest night.
    append(project, "floored", "clamp", {{"min", 1e-7}, {"max", 1e9}});
    append(project, "log_movement", "log");
    std::string unusual = append(project, "stillness", "normal_mixture", {{"components", 1}, {"blur", 0.5}});
    // A reading can also creep far from all normal ones. Only a long log shows which levels are normal.
    if (data.traits().window > 0 && data.trainingSamples >= 2000) {
        append(project, "level", "mean", {{"axis", Integers{0}}}, {project.network.front().name});
        append(project, "remoteness", "normal_mixture", {{"components", 1}, {"blur", 0.5}});
        unusual = append(project, "unusual", "add", {}, {"stillness", "remoteness"});
    }
    append(project, "share", "constant", {{"value", Numbers{0.1}}}, {});
    append(project, "weighted", "multiply", {}, {unusual, "share"});
    append(project, "score", "add", {}, {"mean_surprise", "weighted"});
    finishForAnomalies(project, data);
}

void appendDensityOfFeatures(Project& project, const DataOutline& data) {
    // If the norm could learn, it would make all features alike.
    append(project, "head_norm", "layer_norm", {{"rate_factor", 0.0}});
    append(project, "surprise", "normal_mixture", {{"components", 1}});
    finishForAnomalies(project, data, 400);
}

}  // namespace espalier::templates
