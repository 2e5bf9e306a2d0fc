#include "core/analysis/anomalies.h"

#include <algorithm>

#include "core/analysis/features.h"
#include "core/analysis/matrices.h"
#include "core/analysis/outcomes.h"
#include "core/analysis/some_rows.h"
#include "core/graph/ops.h"
#include "core/project/network/frozen_prefix.h"
#include "core/tasks/anomaly_figures.h"

namespace espalier {
namespace {

/// Windows overlap, so it takes this many samples to make one that is new.
double overlapOf(const Model& model) {
    return static_cast<double>(std::max<int64_t>(1, model.schema.inputs.front().traits().window));
}

/// Training samples score a little too low, and so join only where held-out ones are very few.
Rows rowsForLimit(const Model& model, const Dataset& dataset) {
    constexpr int64_t kMost = 100'000;
    const auto& weights = std::get<Field::Reals>(dataset.samples.field(kWeightField).values);
    Rows rows = someOf(dataset.binding.split.validation, kMost);
    std::erase_if(rows, [&](int32_t row) { return weights[row] == 0; });
    if (static_cast<double>(rows.size()) < (overlapOf(model) > 1 ? 50 * overlapOf(model) : 5))
        std::ranges::copy(someTrainingRows(dataset.binding.split, kMost / 10), std::back_inserter(rows));
    return rows;
}

/// A quantile, where enough samples lie beyond it. Else the top fifth is taken for an exponential tail, whose
/// scale is put at the high end of what so few samples allow.
double limitFor(Numbers scores, const Model& model) {
    constexpr double kTail = 0.2;
    const double rate = model.project.training.options().number("false_alarms"),
                 count = static_cast<double>(scores.size()), independent = count / overlapOf(model);
    std::ranges::sort(scores);
    const auto rankAt = [&](double share) {
        return static_cast<size_t>(std::clamp(std::ceil((count + 1) * (1 - share)) - 1, 0.0, count - 1));
    };
    if (independent * rate >= 2 || rate >= kTail) return scores[rankAt(rate)];
    const size_t start = std::min(rankAt(kTail), scores.size() - std::min<size_t>(2, scores.size()));
    const double excess = std::reduce(scores.begin() + static_cast<ptrdiff_t>(start) + 1, scores.end()) /
                              std::max(1.0, count - 1 - static_cast<double>(start)) -
                          scores[start];
    const double doubt = overlapOf(model) > 1 ? 1 + 2 / std::sqrt(kTail * independent) : 1;
    return std::max(scores[rankAt(rate)], scores[start] + excess * doubt * std::log(kTail / rate));
}

/// Hotelling's T² within the components that hold 90% of the variance, plus the squared distance from them.
/// Over a window or a recording, it is the mean of the steps.
class Components {
public:
    /// None if the samples have too many values.
    static std::optional<Components> fitted(const Model& model, const Dataset& dataset,
                                            const Device& device) {
        constexpr int64_t kMostFeatures = 1500, kMostValues = 8'000'000;
        Components fit(model, device);
        if (fit.layer_.empty() && model.schema.inputs.front().traits().isAllText) return std::nullopt;
        const Rows first = someTrainingRows(dataset.binding.split, 1);
        const int64_t values = fit.featuresOf(dataset.samples, first).shape[1];
        const InputSchema& input = model.schema.inputs.front();
        fit.width_ = input.traits().window > 0 || input.traits().isRecording ? input.shape.back() : values;
        if (fit.width_ > kMostFeatures) return std::nullopt;
        Array steps = fit.featuresOf(
            dataset.samples,
            someTrainingRows(dataset.binding.split, std::clamp<int64_t>(kMostValues / values, 10, 10'000)));
        steps.shape = {std::ssize(steps.values) / fit.width_, fit.width_};
        fit.means_ = columnMeansOf(steps);
        subtractFromRows(steps, fit.means_);
        fit.pairs_ = eigenpairsOf(matrixProduct(steps, steps, {.transposeLeft = true}));
        Numbers& variances = fit.pairs_.values;
        const double total = std::reduce(variances.begin(), variances.end());
        auto rest = variances.begin();
        for (double held = 0; rest != variances.end() && held < 0.9 * total; ++rest) held += *rest;
        std::fill(
            rest, variances.end(),
            std::reduce(rest, variances.end()) / std::max(1.0, static_cast<double>(variances.end() - rest)));
        for (double& variance : variances)
            variance = std::max(variance, 1e-9 * total + 1e-30) / static_cast<double>(steps.shape[0]);
        return fit;
    }

    Numbers scoresOf(const Samples& samples, const Rows& rows) const {
        constexpr size_t kAtOnce = 4096;
        Numbers scores(rows.size());
        for (size_t first = 0; first < rows.size(); first += kAtOnce) {
            const std::span some = std::span(rows).subspan(first, std::min(kAtOnce, rows.size() - first));
            Array steps = featuresOf(samples, {some.begin(), some.end()});
            const int64_t each = steps.shape[1];
            steps.shape = {std::ssize(steps.values) / width_, width_};
            subtractFromRows(steps, means_);
            for (int64_t cell = 0;
                 const double along : matrixProduct(steps, pairs_.vectors, {.transposeRight = true}).values) {
                scores[first + cell / each] += along * along / pairs_.values[cell % width_] *
                                               static_cast<double>(width_) / static_cast<double>(each);
                ++cell;
            }
        }
        return scores;
    }

private:
    Components(const Model& model, const Device& device)
        : model_(model),
          device_(device),
          layer_(frozenPrefixOf(model.project, model.schema) ? featureLayerOf(model.project, model.schema)
                                                             : "") {}

    /// Those of a frozen body, or else the inputs as the network gets them.
    Array featuresOf(const Samples& samples, const Rows& rows) const {
        if (!layer_.empty()) return featuresAt(layer_, model_, samples, rows, device_);
        const auto inputs = [&](const LoweredNetwork& network) {
            const Tensor x = model_.schema.inputs.front().preprocess(*network.program.graph).values;
            return reshape(x, {kBatch, elementCount(x.shape())});
        };
        return valuesOf(inputs, model_, samples, rows, device_);
    }

    const Model& model_;
    const Device& device_;
    std::string layer_;
    int64_t width_ = 0;
    Array means_;
    Eigenpairs pairs_;
};

}  // namespace

std::optional<Alarm> fitAlarm(const Model& model, const Dataset& dataset, const Device& device) {
    const double rate = model.project.training.options().number("false_alarms");
    const double limit =
        limitFor(outcomesOf(model, dataset.samples, rowsForLimit(model, dataset), device).errors, model);
    return std::isfinite(limit) ? std::optional(Alarm{static_cast<float>(limit), rate}) : std::nullopt;
}

Verdict verdictOnAnomalies(const OwnOutcomes& outcomes, const Model& model, const Dataset& dataset,
                           const Samples& samples, const Device& device) {
    const Outcomes& held = outcomes.held;
    const bool isLabelled = hasBothKinds(held);
    const std::optional<Alarm>& alarm = model.schema.target.calibration.alarm;
    const auto standingOf = [&](const Numbers& scores, double limit, const Outcomes& of) {
        Standing standing = model.schema.task().standingOf(scores, of);
        if (hasBothKinds(of)) {
            standing.more.emplace_back("f1", figuresAtLimit(scores, limit, of).f1);
            return standing;
        }
        Numbers unflagged;
        for (const double score : scores) unflagged.push_back(score > limit ? 0 : 1);
        standing.leading = accuracyOf(unflagged, {}, of.groups);
        return standing;
    };
    const double limit = alarm ? alarm->limit : HUGE_VAL;
    Verdict verdict{.finding = isLabelled ? Verdict::Finding::Better : Verdict::Finding::Unlabelled,
                    .measure = {.title = isLabelled ? "ROC area" : "Flagged", .isShare = true},
                    .network = standingOf(held.errors, limit, held),
                    .onTraining = standingOf(outcomes.training.errors, limit, outcomes.training),
                    .constant = {.leading = {0.5, 0.5, 0.5}, .more = {{"roc_auc", 0.5}}}};
    if (const std::optional<Components> components = Components::fitted(model, dataset, device)) {
        const Numbers scores = components->scoresOf(samples, held.rows);
        verdict.pca = standingOf(
            scores, limitFor(components->scoresOf(dataset.samples, rowsForLimit(model, dataset)), model),
            held);
        if (const Estimate lead = leadInRocArea(held.errors, scores, held); isLabelled && lead.low <= 0) {
            verdict.finding = Verdict::Finding::NoBetterThanPca;
            verdict.leadsWithinChance = lead.value > 0;
            if (lead.high < 0) verdict.ahead = "PCA";
        }
    }
    if (isLabelled && verdict.network.leading.low <= 0.5)
        std::tie(verdict.finding, verdict.leadsWithinChance) =
            std::pair(Verdict::Finding::NoBetterThanConstant, verdict.network.leading.value > 0.5);
    return verdict;
}

}  // namespace espalier
