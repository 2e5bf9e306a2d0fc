#include "core/analysis/calibrating.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/analysis/anomalies.h"
#include "core/analysis/familiarity.h"
#include "core/analysis/forecast_fitting.h"
#include "core/analysis/intervals.h"
#include "core/analysis/outcomes.h"
#include "core/analysis/scene_outcomes.h"
#include "core/analysis/some_rows.h"

namespace espalier {
namespace {

bool takesTemperature(const Model& model, const TargetSchema& target) {
    return model.project.training.options().flag("calibrate") && !target.classes.empty();
}

bool takesIntervals(const Model& model, const TargetSchema& target) {
    constexpr int64_t kMostValues = 32;
    return target.task->targetCells() == TargetCells::Numeric && target.shape.size() == 1 &&
           target.shape[0] <= kMostValues && model.schema.inputs.size() == 1 &&
           !model.project.data.isDeclared();
}

/// The sum over samples. As in Platt's method, each label is doubted a little, or a few samples that are all
/// right would make every answer certain.
double logLossAt(double temperature, const Reconstructions& scored) {
    const size_t count = scored.wanted.size(), classes = scored.made.size() / count;
    const double doubt = 1 / (static_cast<double>(count) + 2);
    double loss = 0;
    for (size_t sample = 0; sample < count; ++sample) {
        const std::span scores = std::span(scored.made).subspan(sample * classes, classes);
        const double best = std::ranges::max(scores),
                     own = scores[static_cast<size_t>(scored.wanted[sample])];
        double total = 0, mean = 0;
        for (const double score : scores) {
            total += std::exp((score - best) / temperature);
            mean += score / static_cast<double>(classes);
        }
        loss += std::log(total) + (best - std::lerp(own, mean, doubt)) / temperature;
    }
    return loss;
}

double fitTemperature(const Model& model, const Dataset& dataset, const Device& device) {
    const Reconstructions scored =
        reconstruct(model, dataset.samples,
                    someValidationRows(dataset.binding.split,
                                       std::max<int64_t>(500, 50'000 / model.schema.target.shape[0])),
                    device);
    // The loss is convex in the inverse.
    double low = 0.1, high = 10;
    for (int turn = 0; turn < 20; ++turn) {
        const double third = (high - low) / 3;
        if (logLossAt(1 / (low + third), scored) < logLossAt(1 / (high - third), scored)) {
            high -= third;
        } else {
            low += third;
        }
    }
    const double temperature = std::round(2000 / (low + high)) / 1000;
    // Any free number gains about a half by chance.
    return logLossAt(temperature, scored) < logLossAt(1, scored) - 1 ? temperature : 1;
}

}  // namespace

bool needsCalibration(const Model& model, const Split& split) {
    const auto takesAny = [&](const TargetSchema* target) {
        return takesTemperature(model, *target) || takesIntervals(model, *target);
    };
    return model.schema.target.isAnomaly() || model.schema.target.isForecast() || model.costs ||
           model.schema.target.task == &detectionTask() || takesFamiliarity(model, split) ||
           (std::ssize(split.validation) >= Intervals::kFewestSamples &&
            std::ranges::any_of(model.schema.targets(), takesAny));
}

void calibrate(Model& model, const Dataset& dataset, const Device& device) {
    const Rows& validation = dataset.binding.split.validation;
    model.schema = model.schema.uncalibrated();
    if (model.schema.target.isForecast()) return calibrateForecast(model, dataset, device);
    if (model.schema.target.isAnomaly()) {
        model.schema.target.calibration.alarm = fitAlarm(model, dataset, device);
        return;
    }
    for (size_t head = 0;
         std::ssize(validation) >= Intervals::kFewestSamples && head <= model.schema.furtherTargets.size();
         ++head) {
        TargetSchema& target = head == 0 ? model.schema.target : model.schema.furtherTargets[head - 1];
        if (takesTemperature(model, target))
            target.calibration.temperature = fitTemperature(model.withHeadFirst(head), dataset, device);
        if (takesIntervals(model, target))
            target.calibration.intervals = fitIntervals(model.withHeadFirst(head), dataset, device);
    }
    if (model.schema.target.task == &detectionTask())
        model.schema.target.calibration.leastScore =
            fitLeastScore(model, dataset.samples, dataset.binding.split, device);
    if (takesFamiliarity(model, dataset.binding.split))
        model.schema.target.calibration.familiarity = fitFamiliarity(model, dataset, device);
    if (model.costs)
        model.threshold =
            cheapestThreshold(outcomesOf(model, dataset.samples, validation, device), *model.costs);
}

}  // namespace espalier
