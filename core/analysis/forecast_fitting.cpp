#include "core/analysis/forecast_fitting.h"

#include <algorithm>

#include "core/analysis/features.h"
#include "core/analysis/some_rows.h"
#include "core/graph/ops.h"
#include "core/samples/series_history.h"
#include "core/steps/stepper.h"
#include "core/tasks/statistics.h"

namespace espalier {
namespace {

/// For each step of each row, in units of its window's spread.
struct Misses {
    Rows rows;
    Numbers own, ofLastValue;
};

Misses missesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device) {
    const auto ofModel = [&](const Model& one) {
        const auto misses = [](const LoweredNetwork& network) {
            return (network.head().output - network.head().truth) / network.head().spread;
        };
        const std::vector<float> values = valuesOf(misses, one, samples, rows, device).values;
        return Numbers(values.begin(), values.end());
    };
    Model naive = model;
    naive.schema.target.calibration.repeatsLastValue = true;
    return {rows, ofModel(model), ofModel(naive)};
}

/// The share of the last value's squared error that the network takes away, over stretches of time.
Mean gainOf(const std::vector<const Misses*>& parts, const Samples& samples) {
    constexpr int64_t kStretches = 12;
    std::vector<std::tuple<int32_t, double, double>> byTime;
    for (const Misses* part : parts) {
        const size_t steps = part->own.size() / part->rows.size();
        for (size_t index = 0; index < part->rows.size(); ++index) {
            const auto squaresOf = [&](const Numbers& misses) {
                const std::span own = std::span(misses).subspan(index * steps, steps);
                return std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
            };
            byTime.emplace_back(samples.timeline.ranks[part->rows[index]], squaresOf(part->own),
                                squaresOf(part->ofLastValue));
        }
    }
    std::ranges::sort(byTime);
    const int64_t stretches = std::min(kStretches, std::ssize(byTime));
    Numbers own(stretches), naive(stretches), gains(stretches);
    for (int64_t index = 0; index < std::ssize(byTime); ++index) {
        own[index * stretches / std::ssize(byTime)] += std::get<1>(byTime[index]);
        naive[index * stretches / std::ssize(byTime)] += std::get<2>(byTime[index]);
    }
    std::ranges::transform(own, naive, gains.begin(), [](double ours, double theirs) {
        return (theirs - ours) / std::max({ours, theirs, 1e-30});
    });
    return Mean(gains);
}

/// A random walk can be beaten for a while by chance, or by learning a drift that then ends. So the gain must
/// show on the held-out samples, and be steady over all of them, which the training samples flatter a little.
bool hasEarnedTrust(const Misses& learnt, const Misses& held, const Samples& samples) {
    constexpr double kFlattery = 0.05, kLargeGain = 0.12;
    const Mean overall = gainOf({&learnt, &held}, samples), unseen = gainOf({&held}, samples);
    const double steady = overall.value - overall.margin();
    return (unseen.value > unseen.margin() && steady > kFlattery) ||
           std::min(unseen.value, steady) > kLargeGain;
}

/// Sales or rain pile up against zero. A balance that falls steadily has merely not reached it yet.
bool stopsAtZero(const Schema& schema, const Dataset& dataset) {
    const ColumnSchema& series = schema.target.columns.front();
    if (series.logarithmic || schema.target.needsDoubles()) return false;
    Numbers values;
    const SeriesHistory& history = *dataset.samples.timeline.history;
    for (const Rows* rows : {&dataset.binding.split.training, &dataset.binding.split.validation}) {
        for (const int32_t row : *rows) values.push_back(history.values[history.slotOf[row]]);
    }
    std::ranges::sort(values);
    // In deviations. That of an exponential distribution is 0.7, and that of an even one from zero is 1.7.
    constexpr double kMedianOfAPile = 1.3;
    return values.size() > 2 && values.front() >= 0 &&
           (values[2] == 0 || values[values.size() / 2] < kMedianOfAPile * series.scale);
}

int64_t mostRowsFor(const Model& model) {
    return std::clamp<int64_t>(2'000'000 / model.schema.target.shape[0], 200, 10'000);
}

std::optional<Intervals> bandOf(const Model& model, const Misses& learnt, const Misses& held) {
    const int64_t steps = model.schema.target.shape[0];
    const Calibration& calibration = model.schema.target.calibration;
    const auto missesIn = [&](const Misses& part) -> const Numbers& {
        return calibration.repeatsLastValue ? part.ofLastValue : part.own;
    };

    // How the misses grow with the step is learnt from all samples, and their size from the held-out ones.
    Array growth{{steps}, std::vector<float>(steps)};
    for (const Misses* part : {&learnt, &held}) {
        for (int64_t cell = 0; const double miss : missesIn(*part))
            growth.values[cell++ % steps] += static_cast<float>(
                std::abs(miss) / static_cast<double>(learnt.rows.size() + held.rows.size()));
    }
    Numbers sizes;
    for (const double miss : missesIn(held))
        sizes.push_back(std::abs(miss) / std::max(growth.values[sizes.size() % steps], 1e-9F));
    // Neighbouring forecasts share their steps, so a short stretch holds few that are new.
    if (calibration.repeatsLastValue || std::ssize(held.rows) < 10 * steps) {
        for (const double miss : missesIn(learnt))
            sizes.push_back(std::abs(miss) / std::max(growth.values[sizes.size() % steps], 1e-9F));
    }
    if (!std::isfinite(std::reduce(sizes.begin(), sizes.end()))) return std::nullopt;
    std::ranges::sort(sizes);
    Intervals intervals{
        .spreadWeights = {std::move(growth)}, .samples = std::ssize(held.rows), .level = kUsualBandLevel};
    for (int64_t level = 1; level < Intervals::kSteps; ++level) {
        if (const int64_t rank = divideUp((std::ssize(sizes) + 1) * level, Intervals::kSteps);
            rank <= std::ssize(sizes))
            intervals.reaches.push_back({sizes[rank - 1]});
    }
    if (static_cast<double>(intervals.reaches.size()) < intervals.level * Intervals::kSteps)
        return std::nullopt;
    return intervals;
}

/// Of the training and of the validation samples.
std::pair<Misses, Misses> missesOf(const Model& model, const Dataset& dataset, const Device& device) {
    const Split& split = dataset.binding.split;
    return {missesOf(model, dataset.samples, someTrainingRows(split, mostRowsFor(model)), device),
            missesOf(model, dataset.samples, someValidationRows(split, mostRowsFor(model)), device)};
}

}  // namespace

void calibrateForecast(Model& model, const Dataset& dataset, const Device& device) {
    // With nothing held out, there is nothing to doubt it by or to set a band on.
    if (dataset.binding.split.validation.empty()) return;
    Calibration& calibration = model.schema.target.calibration;
    calibration.stopsAtZero = stopsAtZero(model.schema, dataset);
    const auto [learnt, held] = missesOf(model, dataset, device);
    calibration.repeatsLastValue = !hasEarnedTrust(learnt, held, dataset.samples);
    calibration.intervals = bandOf(model, learnt, held);
}

std::optional<Intervals> fitBand(const Model& model, const Dataset& dataset, const Device& device) {
    const auto [learnt, held] = missesOf(model, dataset, device);
    return bandOf(model, learnt, held);
}

Model refitted(const Model& model, const Dataset& dataset, int64_t epochs, const Device& device,
               const OnProgress& onProgress) {
    if (!model.schema.target.isForecast()) throw Error("only a model of the task forecast can be refitted.");
    if (!model.project.training.startsAfresh())
        throw Error("this run started from other weights, so it cannot be refitted. Train it afresh.");
    const Split all{.training = dataset.samples.labelledRows()};
    const Schema schema = model.schema.uncalibrated();
    Stepper stepper(model.project, {schema, dataset.samples, all}, device.cpu().open());

    const int64_t steps = std::max<int64_t>(epochs, 1) * stepper.stepsPerEpoch();
    for (int64_t step = 0; step < steps; ++step) {
        stepper.take(step);
        if (onProgress) onProgress(static_cast<double>(step) / static_cast<double>(steps));
    }
    if (stepper.backend().refusedSteps() > 0)
        throw Error("the weights turned NaN while they were refitted. Use the run's own.");
    Model result = model;
    result.weights = stepper.weights();
    return result;
}

}  // namespace espalier
