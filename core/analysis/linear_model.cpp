#include "core/analysis/linear_model.h"

#include <algorithm>
#include <cmath>

#include "core/project/lowering.h"
#include "core/project/templates.h"

namespace espalier {
namespace {

constexpr int64_t kSteps = 1500;
constexpr int64_t kLooks = 15;

Project linearProject(const Schema& schema, int64_t trainingSamples) {
    const InputSchema& input = schema.inputs.front();
    const bool sparse = input.kind == InputSchema::Kind::Indices;
    const SettingValues weights{{"units", "auto"}, {"initializer", "zeros"}};
    Project project{.data = {.kind = "table"}};
    project.network = {{"x", "input"},
                       {"flat", sparse ? "identity" : "flatten", {"x"}},
                       {"linear", sparse ? "sparse_dense" : "dense", {"flat"}, {}, weights},
                       {"shaped", "reshape", {"linear"}, {}, {{"shape", schema.target.shape}}},
                       {"loss", usualLoss(schema.target.isClass()), {"shaped"}}};
    if (input.heedsGaps) project.network = linearForecaster(schema).network;
    const int64_t batch = std::clamp<int64_t>(trainingSamples / kSteps, 128, 2048);
    // Each weight moves by about the rate in a step, and all their moves add up in the output.
    const double rate = std::min(0.05, 0.5 / std::pow(static_cast<double>(elementCount(input.shape)), 0.75));
    project.training = {.optimizer = {"adam", {}},
                        .schedule = {"cosine", {}},
                        .settings = {{"learning_rate", rate},
                                     {"batch_size", batch},

                                     {"l2", 0.5 / static_cast<double>(trainingSamples)}}};
    project.training.settings["epochs"] =
        std::max<int64_t>(1, kSteps / project.training.stepsPerEpoch(trainingSamples));
    return project;
}

}  // namespace

std::optional<Model> fitLinearModel(const Model& network, const Dataset& dataset, const Device& device,
                                    const OnProgress& onProgress) {
    if (network.schema.inputs.size() != 1 || !network.schema.target.used) return std::nullopt;
    Model model{linearProject(network.schema, dataset.binding.split.trainingSamples()), network.schema};
    Stepper stepper(model.project, dataset.forTraining(), device.cpu().open());
    const int64_t steps = stepper.totalSteps();
    double least = HUGE_VAL;
    for (int64_t step = 0; step < steps; ++step) {
        stepper.take(step);
        if (onProgress) onProgress(static_cast<double>(step) / static_cast<double>(steps));
        if ((step + 1) * kLooks / steps == step * kLooks / steps) continue;
        if (stepper.backend().refusedSteps() > 0) break;
        const Score score = stepper.validate();
        if (score.samples > 0 && !std::isless(score.loss, least)) continue;
        least = score.loss;
        model.weights = stepper.snapshot().weights;
    }
    return model.weights.empty() ? std::nullopt : std::optional(std::move(model));
}

}  // namespace espalier
