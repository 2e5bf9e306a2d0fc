#include "core/analysis/linear_model.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/some_rows.h"
#include "core/project/network/frozen_prefix.h"
#include "core/project/network/lowering.h"
#include "core/project/series_templates.h"
#include "core/project/templates.h"

namespace espalier {
namespace {

constexpr int64_t kSteps = 1500;
constexpr int64_t kLooks = 15;

bool updatesUsedRows(const InputSchema& input) {
    return std::max(input.traits().vocabulary, input.traits().categories) >= kManySparseFeatures;
}

/// About how many weights of an output one sample moves.
int64_t inputsInUse(const InputSchema& input) {
    constexpr int64_t kSomeCategories = 16;
    if (input.traits().isAllText) return 1;
    const int64_t all = elementCount(input.shape), categories = input.traits().categories;
    return categories >= kManySparseFeatures && all >= categories ? all - categories + kSomeCategories : all;
}

/// Of wide data, 1,500 steps would take longer than the network did. It then sees a quarter of the samples
/// that the network's plan has, in fewer and longer steps.
int64_t stepsFor(const Model& network, int64_t trainingSamples, int64_t batch) {
    constexpr int64_t kValuesInAMoment = 160'000'000, kLeastSteps = 60;
    const int64_t samples = std::min(batch, trainingSamples);
    // A text has so many tokens that more passes would only learn it by heart.
    constexpr int64_t kPassesOverTexts = 5;
    if (network.schema.hasText())
        return std::clamp(kPassesOverTexts * trainingSamples / samples, 5 * kLeastSteps, kSteps);
    const int64_t affordable = kValuesInAMoment / samples / inputsInUse(network.schema.inputs.front());
    // Behind a frozen body, the network's further epochs cost next to nothing.
    const int64_t epochs = frozenPrefixOf(network.project, network.schema)
                               ? 1
                               : network.project.training.inForceAt(INT64_MAX).epochs;
    const int64_t planned = epochs * trainingSamples / samples;
    return std::clamp(std::max(affordable, planned / 4), kLeastSteps, kSteps);
}

/// A sparse layer for each text: of its tokens, or of a pretrained network's pieces.
void addTextsToLinear(Project& project, const Model& network) {
    // Each row moves only when its token comes up, and a text's tokens have a length of 1 in all.
    const TargetSchema& target = network.schema.target;
    const double rate = (target.units().empty() ? (target.classes.size() > 10 ? 0.12 : 0.25) : 0.06) /
                        project.training.options().number("learning_rate");
    const InputSchema& input = network.schema.inputs.front();
    const SettingValues weights{{"units", "auto"}, {"initializer", "zeros"}};
    std::vector<Layer>& layers = project.network;
    Names terms{"linear"};
    for (const ColumnSchema& column : textsOf(input)) {
        const std::string name = fmt::format("text{}", terms.size());
        layers.push_back({name, "input", {}, {}, {{"columns", column.name}}});
        layers.push_back({terms.emplace_back(name + "_linear"), "sparse_dense", {name}, {}, weights});
        layers.back().settings.insert(
            {{"bias", false}, {"rate_factor", column.text->hasPieces() ? rate / 4 : rate}});
        layers.back().optimizer = Choice{"row_adamax", {}};
    }
    // With no other columns, it is only the bias.
    if (input.traits().isAllText) layers[1] = {"flat", "constant"};
    layers.push_back({"sum", "add", terms});
    layers[3].from = {"sum"};
}

Project linearProject(const Model& network, int64_t trainingSamples) {
    const Schema& schema = network.schema;
    const InputSchema& input = schema.inputs.front();
    const bool sparse = input.traits().vocabulary > 0;
    const SettingValues weights{{"units", "auto"}, {"initializer", "zeros"}};
    // Least squares for all numbers: an exponential link would blow up on inputs outside the training range.
    const Task& task = schema.task().targetCells() == TargetCells::Numeric ? regressionTask() : schema.task();
    Project project{.data = {.kind = "table"}};
    project.network = {{"x", "input"},
                       {"flat", sparse ? "identity" : "flatten", {"x"}},
                       {"linear", sparse ? "sparse_dense" : "dense", {"flat"}, {}, weights},
                       {"shaped", "reshape", {"linear"}, {}, {{"shape", schema.target.shape}}},
                       {"loss", task.defaultLoss(), {"shaped", schema.target.field}}};
    if (updatesUsedRows(input)) project.network[2].optimizer = Choice{"row_adamax", {}};

    if (input.traits().sampleRate > 0) {
        // On the raw wave, it would be no better than chance.
        project.network[1].from = {"levels"};
        project.network.push_back(
            {"spectrogram", "log_mel", {"x"}, {}, {{"bands", 20}, {"window", 0.016}, {"hop", 0.03}}});
        project.network.push_back({"levels", "batch_norm", {"spectrogram"}});
    }
    if (schema.target.isForecast()) project.network = templates::linearMultiStep(schema).network;
    if (input.traits().hasLastValue) project.network = linearForecaster(schema).network;
    const int64_t batch = std::clamp<int64_t>(trainingSamples / kSteps, schema.hasText() ? 32 : 128, 2048);
    const int64_t steps = stepsFor(network, trainingSamples, batch);
    const double rate =
        std::min(0.05, linearRate(inputsInUse(input)) *
                           std::sqrt(static_cast<double>(kSteps) / static_cast<double>(steps)));
    project.training = {
        .optimizer = {"adam", {}},
        .schedule = {"cosine", {}},
        .settings = {{"learning_rate", rate},
                     {"batch_size", batch},
                     {"l2", schema.hasText() ? 0 : 0.5 / static_cast<double>(trainingSamples)}}};
    if (schema.hasText()) addTextsToLinear(project, network);
    project.training.settings["epochs"] =
        std::max<int64_t>(1, steps / project.training.stepsPerEpoch(trainingSamples));
    return project;
}

/// With them, it could bend.
Schema withoutBins(Schema schema) {
    InputSchema& input = schema.inputs.front();
    if (auto* table = std::get_if<TableInput>(&input.definition)) {
        for (ColumnSchema& column : table->columns) column.edges.clear();
        Graph graph;
        input.shape = withoutBatch(input.preprocess(graph).values.shape());
    }
    return schema;
}

/// Where the bias starts. From 0, the weights would take up the offset of a target that is not centred.
Array meanTarget(const Dataset& dataset, const TargetSchema& target) {
    const Field& targets = dataset.samples.field(target.field);
    const Rows rows = someTrainingRows(dataset.binding.split, 10'000);
    Array mean{{targets.width}, std::vector<float>(targets.width)};
    std::vector<float> sample(targets.width);
    for (const int32_t row : rows) {
        targets.read(row, sample);
        for (size_t index = 0; index < sample.size(); ++index)
            mean.values[index] += sample[index] / static_cast<float>(rows.size());
    }
    return mean;
}

}  // namespace

std::optional<Model> fitLinearModel(const Model& network, const Dataset& dataset, const Device& device,
                                    const OnProgress& onProgress) {
    if (network.schema.inputs.size() != 1 || !network.schema.target.isUsed()) return std::nullopt;
    Model model{network.project, withoutBins(network.schema.uncalibrated())};
    model.schema.furtherTargets.clear();
    model.project = linearProject(model, dataset.binding.split.trainingSamples());
    Stepper stepper(model.project, {model.schema, dataset.samples, dataset.binding.split},
                    device.cpu().open());
    if (!model.schema.target.units().empty() && !model.schema.target.isForecast() &&
        !model.schema.inputs.front().traits().hasLastValue)
        stepper.backend().write("linear.bias", meanTarget(dataset, model.schema.target));
    const int64_t steps = stepper.totalSteps();
    // A look should cost less than the steps between two.
    const int64_t looks = std::clamp<int64_t>(
        steps * stepper.batchSize() / (std::ssize(dataset.binding.split.validation) + 1) / 2, 3, kLooks);
    double least = HUGE_VAL;
    for (int64_t step = 0; step < steps; ++step) {
        stepper.take(step);
        if (onProgress) onProgress(static_cast<double>(step) / static_cast<double>(steps));
        if ((step + 1) * looks / steps == step * looks / steps) continue;
        if (stepper.backend().refusedSteps() > 0) break;
        const Score score = stepper.validate();
        if (score.samples > 0 && !std::isless(score.loss, least)) continue;
        least = score.loss;
        model.weights = stepper.weights();
    }
    return model.weights.empty() ? std::nullopt : std::optional(std::move(model));
}

}  // namespace espalier
