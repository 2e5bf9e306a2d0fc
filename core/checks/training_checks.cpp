#include "core/checks/training_checks.h"

#include <cmath>

#include "core/checks/checks.h"
#include "core/project/format/project_text.h"
#include "core/runtime/reference_backend.h"
#include "core/samples/random_samples.h"
#include "core/steps/stepper.h"

namespace espalier::checks {
namespace {

constexpr int kSamples = 60;
/// More than an epoch, whose last batch is short.
constexpr int64_t kSteps = 6, kHandOver = 3;

struct SmallNetwork {
    const char *name, *data, *network, *training;
};

// Adam has a wide epsilon here, or it would blow up the rounding noise in gradients near zero.
constexpr std::array<SmallNetwork, 3> kNetworks{{
    {"dense", R"("inputs": {"x": {"shape": [11]}}, "target": {"classes": 3})",
     R"({"name": "x", "type": "input"}, {"name": "hidden", "type": "dense", "units": 24}, {"name": "act", "type": "tanh"},
        {"name": "drop", "type": "dropout"}, {"name": "out", "type": "dense", "units": "auto"},
        {"name": "loss", "type": "softmax_cross_entropy"})",
     R"("optimizer": {"type": "adamw", "epsilon": 0.01}, "learning_rate": 0.02, "schedule": "cosine")"},
    {"convolutional", R"("inputs": {"x": {"shape": [2, 6, 6]}}, "target": {"classes": 3})",
     R"({"name": "x", "type": "input"}, {"name": "a", "type": "conv2d", "filters": 5, "padding": "same"},
        {"name": "pool", "type": "max_pool2d"}, {"name": "norm", "type": "batch_norm"}, {"name": "act", "type": "gelu"},
        {"name": "b", "type": "conv2d", "filters": 8, "kernel": 2}, {"name": "flat", "type": "flatten"},
        {"name": "out", "type": "dense", "units": "auto"}, {"name": "loss", "type": "softmax_cross_entropy"})",
     R"("optimizer": {"type": "sgd", "momentum": 0.9}, "learning_rate": 0.05, "clip_norm": 1)"},
    {"sparse", R"("inputs": {"x": {"features": 40, "active": 5}}, "target": {"shape": [1]})",
     R"({"name": "x", "type": "input"}, {"name": "table", "type": "sparse_dense", "units": 16},
        {"name": "act", "type": "sigmoid"}, {"name": "out", "type": "dense", "units": 1},
        {"name": "loss", "type": "mean_squared_error"})",
     R"("optimizer": {"type": "adam", "epsilon": 0.01}, "learning_rate": 0.02)"},
}};

/// In a narrow format, a last-bit difference can tip a rounding, and that moves a product by a whole place.
double toleranceOf(Precision precision) {
    if (precision == Precision::F32) return 1e-4;
    return precision == Precision::Bf16 ? 2e-2 : 1e-2;
}

struct Ending {
    Snapshot state;
    Score validation;
};

class Run {
public:
    explicit Run(const Project& project)
        : project_(project),
          schema_(randomSchema(project.data)),
          samples_(randomSamples(schema_, kSamples)),
          split_(divide({.rows = allRows(kSamples)}, project.data, false).split) {}

    Ending steps(const OpenBackend& open, int64_t first, int64_t end, const Snapshot* start = nullptr) const {
        Stepper stepper(project_, {schema_, samples_, split_}, open());
        if (start != nullptr) stepper.restore(start->weights, start->optimizer, start->totals);
        for (int64_t step = first; step < end; ++step) stepper.take(step);
        if (stepper.backend().refusedSteps() > 0) throw Error("the loss turned NaN.");
        return {stepper.snapshot(), stepper.validate()};
    }

    Ending handedOver(const OpenBackend& from, const OpenBackend& to) const {
        const Snapshot middle = steps(from, 0, kHandOver).state;
        return steps(to, kHandOver, kSteps, &middle);
    }

private:
    const Project& project_;
    Schema schema_;
    Samples samples_;
    Split split_;
};

NamedArrays figuresOf(const Ending& ending) {
    NamedArrays figures = ending.state.weights;
    figures["the loss"].values = {static_cast<float>(ending.state.totals.at("loss"))};
    figures["the count of samples"].values = {static_cast<float>(ending.state.totals.at("samples"))};
    figures["the validation loss"].values = {static_cast<float>(ending.validation.loss)};
    return figures;
}

std::string difference(const Ending& actual, const Ending& expected, double tolerance) {
    const NamedArrays found = figuresOf(actual);
    for (const auto& [name, wanted] : figuresOf(expected)) {
        const std::string fault = compare(found.at(name), wanted, tolerance);
        if (!fault.empty()) return fmt::format("{}: {}", name, fault);
    }
    return {};
}

}  // namespace

std::map<std::string, Project> smallProjects(Precision precision) {
    std::map<std::string, Project> projects;
    for (const auto& [name, data, network, training] : kNetworks) {
        projects[name] = parseProject(
            fmt::format(
                R"({{"format": "espalier-project", "version": 1, "data": {{"kind": "random", "samples": {}, {}}},
                            "network": [{}], "training": {{"batch_size": 12, "precision": "{}", {}}}}})",
                kSamples, data, network, nameOf(precision), training),
            {});
    }
    return projects;
}

std::string checkTraining(const Project& project, const OpenBackend& open) {
    const OpenBackend reference = [] { return std::make_unique<ReferenceBackend<float>>(); };
    const double tolerance = toleranceOf(project.training.precision());
    const Run run(project);
    const Ending expected = run.steps(reference, 0, kSteps);
    const Ending unbroken = run.steps(open, 0, kSteps);
    if (std::string fault = difference(unbroken, expected, tolerance); !fault.empty()) return fault;
    if (run.handedOver(open, open).state != unbroken.state) return "a resumed run ends with other bits";
    for (const Ending& moved : {run.handedOver(reference, open), run.handedOver(open, reference)}) {
        const std::string fault = difference(moved, expected, tolerance);
        if (!fault.empty()) return "after a change of device, " + fault;
    }
    return {};
}

}  // namespace espalier::checks
