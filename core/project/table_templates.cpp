#include "core/project/table_templates.h"

#include <algorithm>
#include <cmath>

#include "core/project/template_parts.h"

namespace espalier::templates {
namespace {}  // namespace

void mlp(Project& project, const DataOutline& data) {
    const bool large = data.trainingSamples > 10'000;
    if (data.inputShape().size() > 1) append(project, "flat", "flatten");
    for (const std::string number : {"1", "2"}) {
        append(project, "dense" + number, "dense",
               {{"units", large                         ? 256
                          : data.trainingSamples > 2500 ? 128
                                                        : 64}});
        if (number == "1" && data.traits().window == 0)
            updateUsedRowsIfMany(project, data.traits().categories);
        append(project, "relu" + number, "relu");
    }
    append(project, "drop", "dropout", {{"rate", 0.1}});
    appendHead(project, data);
    setTraining(project, data, large ? 128 : 32, large ? 10'000 : 3000, 10);
    // Most inputs of a real table say little. This lets their weights go to zero, as a tree would pass them
    // over.
    if (data.traits().hasIdleFeatures)
        project.training.settings["l1"] =
            std::round(3e6 / static_cast<double>(std::max<int64_t>(300, data.trainingSamples))) / 1e7;
}

/// After RealMLP and TabM, with figures that were tuned on public tables.
void tabular(Project& project, const DataOutline& data) {
    const auto rows = static_cast<double>(std::max<int64_t>(300, data.trainingSamples));
    appendColumnEmbeddings(project, data, std::string(project.network.back().name));
    append(project, "scale", "scale", {{"rate_factor", 3.0}, {"l1", roughly(std::min(2e-4, 0.5 / rows))}});
    for (const std::string number : {"1", "2", "3"}) {
        append(project, "dense" + number, "dense", {{"units", 128}});
        append(project, "relu" + number, "relu");
        append(project, number == "3" ? "drop" : "drop" + number, "dropout", {{"rate", 0.05}});
    }
    appendHead(project, data);
    const int64_t batch = rows > 50'000 ? 256 : 128, stepsPerEpoch = divideUp(data.trainingSamples, batch);
    const int64_t epochs =
        std::clamp<int64_t>(3500 / stepsPerEpoch, std::clamp<int64_t>(12'000 / stepsPerEpoch, 4, 20), 150);
    // The more columns there are, the more of them say little.
    const double crowding =
        std::sqrt(std::max(1.0, static_cast<double>(data.schema.inputs.front().variables().size()) / 10));
    project.training = {.optimizer = {"adamw", {{"beta2", 0.95}, {"weight_decay", 0.05}}},
                        .schedule = {"cosine", {}},
                        .settings = {{"learning_rate", 0.005},
                                     {"batch_size", batch},
                                     {"epochs", epochs},
                                     {"patience", epochs / 2},
                                     {"seed", 1},
                                     {"members", 5},
                                     {"averaging", 150},
                                     {"l1", roughly(0.06 * crowding / rows)}}};
}

void linearNetwork(Project& project, const DataOutline& data) {
    if (data.inputShape().size() > 1) append(project, "flat", "flatten");
    appendHead(project, data, "out", {{"initializer", "zeros"}});
    setTraining(project, data, 128, 1500, 2);
    SettingValues& settings = project.training.settings;
    settings["epochs"] = std::max<int64_t>(2, 1500 / project.training.stepsPerEpoch(data.trainingSamples));
    settings.erase("patience");
    settings["learning_rate"] = roughly(linearRate(elementCount(data.inputShape())));
    settings["l2"] = roughly(0.5 / static_cast<double>(data.trainingSamples));
    project.training.optimizer = {"adam", {}};
}

/// Where the window holds the target's past, that is its
/// last value and a change, so a trend or a random walk may leave the range of training.
Names appendLinearForecast(Project& project, const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    const InputTraits traits = input.traits();
    const Names& columns = traits.numberNames;
    const auto isInput = [&](const ColumnSchema& target) {
        return std::ranges::count(columns, target.name) > 0;
    };
    const bool isRelative = schema.task().isLinear() && std::ranges::all_of(schema.target.columns, isInput);
    Names paths;
    if (isRelative) {
        append(project, "last_row", "slice", {{"start", -1}});
        Names lasts;
        for (const ColumnSchema& target : schema.target.columns) {
            const int64_t index = std::ranges::find(columns, target.name) - columns.begin();
            lasts.push_back(append(
                project, lasts.empty() ? "last_target" : fmt::format("last_target{}", lasts.size() + 1),
                "slice", {{"axis", 1}, {"start", index}, {"stop", index + 1}}, {"last_row"}));
        }
        if (lasts.size() > 1) append(project, "last_targets", "concat", {}, lasts);
        paths.push_back(append(project, "last_value", "flatten"));
        if (traits.window > 1) append(project, "changes", "subtract", {}, {input.name, "last_row"});
    }
    append(project, "flat", "flatten", {}, {isRelative && traits.window > 1 ? "changes" : input.name});
    paths.push_back(append(project, "linear", "dense", {{"units", "auto"}, {"initializer", "zeros"}}));
    return paths;
}

void forecaster(Project& project, const DataOutline& data) {
    Names paths = appendLinearForecast(project, data.schema);
    append(project, "hidden", "dense", {{"units", 64}}, {"flat"});
    append(project, "act", "tanh");
    append(project, "drop", "dropout", {{"rate", 0.1}});
    paths.push_back(append(project, "bend", "dense", {{"units", "auto"}, {"initializer", "zeros"}}));
    append(project, "out", "add", {}, paths);
    appendLoss(project, data);
    setTraining(project, data, data.trainingSamples > 10'000 ? 128 : 32, 6000, 10);
    // Most lags say little, and a long series has steps enough to find the rest slowly.
    project.training.settings["l1"] = 1e-4;
    if (data.trainingSamples > 1000) project.training.settings["learning_rate"] = 0.001;
}

}  // namespace espalier::templates
