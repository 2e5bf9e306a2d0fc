#include "core/analysis/verdict.h"

#include <algorithm>
#include <set>

#include "core/analysis/anomalies.h"
#include "core/analysis/boosted_trees.h"
#include "core/analysis/linear_model.h"
#include "core/analysis/scene_outcomes.h"
#include "core/analysis/scene_rivals.h"
#include "core/analysis/some_rows.h"
#include "core/layers/layer.h"
#include "core/samples/series_history.h"

namespace espalier {
namespace {

using Finding = Verdict::Finding;

/// Sample by sample, which takes out how hard each sample is for both.
bool beats(const Judge& judge, const SampleErrors& own, const SampleErrors& rival, const Outcomes& held) {
    Numbers leads = rival.judged;
    for (size_t index = 0; index < leads.size(); ++index) leads[index] -= own.judged[index];
    Mean lead = judge.meanOf(leads, held);
    lead.variance += judge.hiddenVariance();
    return lead.value > lead.margin();
}

/// The target of an earlier row for each held-out one, or NaN where there is none. Empty if that is mostly
/// so.
std::vector<float> earlierTargets(const Rows& earlier, const Samples& samples, const Outcomes& held) {
    if (earlier.empty() || (held.labels.empty() && held.truth.empty())) return {};
    const Rows sources = permuted(earlier, held.rows);
    if (2 * std::ranges::count(sources, -1) > std::ssize(sources)) return {};
    const Field& target = samples.field(kTargetField);
    std::vector<float> values(sources.size() * target.width, NAN);
    for (size_t index = 0; index < sources.size(); ++index) {
        if (sources[index] >= 0)
            target.read(sources[index], std::span(values).subspan(index * target.width, target.width));
    }
    return values;
}

/// The same for each step of a forecast: the last value or, with a season, the last season.
std::vector<float> repeatedPast(const SeriesHistory& history, int64_t season, const ColumnSchema& series,
                                const Outcomes& held) {
    std::vector<float> values;
    for (const int32_t row : held.rows) {
        for (int64_t step = 0; step < held.width; ++step)
            values.push_back(static_cast<float>(
                (history.repeated(history.slotOf[row], step, season) - series.origin) / series.scale));
    }
    return values;
}

bool overfits(const Mean& training, const Mean& heldOut, double harmlessGap) {
    const double gap = heldOut.value - training.value;
    return gap > std::max(harmlessGap, std::hypot(training.margin(), heldOut.margin())) &&
           training.value < heldOut.value / 2;
}

OnProgress partOf(const OnProgress& onProgress, double from, double to) {
    if (!onProgress) return {};
    return [=](double share) { onProgress(from + share * (to - from)); };
}

/// Each about as often as its weight says, so that the constant is fitted to what the network is.
Rows repeatedByWeight(const Rows& rows, const Field& field) {
    const auto& weights = std::get<Field::Reals>(field.values);
    Rows repeated;
    double due = 0.5;
    for (const int32_t row : rows) {
        due += weights[row];
        repeated.resize(static_cast<size_t>(due), row);
    }
    return repeated.empty() ? rows : repeated;
}

int64_t fewGroupsIn(const Outcomes& outcomes) {
    constexpr size_t kEnough = 10;
    const std::set groups(outcomes.groups.begin(), outcomes.groups.end());
    return groups.size() < std::min(kEnough, outcomes.rows.size() / 2) && !groups.contains(-1)
               ? std::ssize(groups)
               : 0;
}

Verdict verdictOnScenes(const OwnOutcomes& outcomes, const TargetSchema& target, const Samples& learnt,
                        const Samples& samples, const OnProgress& onProgress) {
    const auto& [held, training] = outcomes;
    const auto standingOf = [&](const Outcomes& own) { return target.task->standingOf(own.errors, own); };
    const SceneRivals rivals =
        sceneRivalsOf(target, learnt, training.rows, samples, held.rows, partOf(onProgress, 0.5, 0.5));
    const Metric& metric = target.task->metrics().front();
    Verdict verdict{.measure = {capitalised(metric.title)},
                    .overfits = overfits(Mean(training.errors), Mean(held.errors), metric.isShare ? 0.05 : 0),
                    .network = standingOf(held),
                    .onTraining = standingOf(training),
                    .fewGroups = fewGroupsIn(held),
                    .lacksPictures = held.rows.size() < 4};
    const auto meet = [&](const Outcomes& rival, Finding ifNoBetter, const char* name) {
        const Standing standing = standingOf(rival);
        const bool leads = metric.higherIsBetter ? verdict.network.score.value > standing.score.value
                                                 : verdict.network.score.value < standing.score.value;
        const Lead lead = leadOf(held, rival);
        if (lead == Lead::Behind && !leads) verdict.ahead = name;
        if ((lead != Lead::Ahead || !leads) && verdict.finding == Finding::Better)
            std::tie(verdict.finding, verdict.leadsWithinChance) = std::pair(ifNoBetter, leads);
        return standing;
    };
    verdict.constant = meet(rivals.constant, Finding::NoBetterThanConstant, "The constant");
    if (rivals.colour) verdict.colour = meet(*rivals.colour, Finding::NoBetterThanColour, "Colour alone");
    if (rivals.unchanged)
        verdict.unchanged = meet(*rivals.unchanged, Finding::NoBetterThanUnchanged, "The picture as it came");
    return verdict;
}

}  // namespace

OwnOutcomes ownOutcomes(const Model& model, const Dataset& dataset, Part part, const Device& device,
                        const OnProgress& onProgress) {
    const Samples& samples = dataset.samplesOf(part);
    const Rows& rows = dataset.heldOutRows(part);
    if (rows.empty() && model.schema.target.scene && dataset.binding.split.trainingSamples() < 12)
        throw Error(
            "too few pictures are annotated to hold any out for a {} set. Annotate more, and train again.",
            part == Part::Test ? "test" : "validation");
    if (rows.empty()) throw Error("this run has no {} set.", part == Part::Test ? "test" : "validation");
    if (!canBeJudged(model))
        throw Error("this network compares its output with nothing, so it has a loss but no score.");
    const TargetSchema& target = model.schema.target;
    Rows learnt = someTrainingRows(dataset.binding.split, target.scene ? picturesWorth(60, target) : 10'000);
    if (model.schema.weight) learnt = repeatedByWeight(learnt, dataset.samples.field(kWeightField));
    OwnOutcomes outcomes;
    outcomes.training = outcomesOf(model, dataset.samples, learnt, device, {}, partOf(onProgress, 0, 0.5));
    outcomes.held =
        outcomesOf(model, samples, rows, device, outcomes.training.means, partOf(onProgress, 0.5, 1));
    return outcomes;
}

Verdict verdictOn(const OwnOutcomes& outcomes, const Model& model, const Dataset& dataset, Part part,
                  const Device& device, const OnProgress& onProgress) {
    const Samples& samples = dataset.samplesOf(part);
    if (model.schema.target.scene)
        return verdictOnScenes(outcomes, model.schema.target, dataset.samples, samples, onProgress);
    if (model.schema.target.isAnomaly()) return verdictOnAnomalies(outcomes, model, dataset, samples, device);
    const Outcomes &held = outcomes.held, &training = outcomes.training;
    const std::unique_ptr<const Judge> ownJudge =
        model.schema.task().judge(model.schema.target, training, held);
    const Judge& judge = *ownJudge;
    const SampleErrors own = judge.errorsOf(held, training), onTraining = judge.errorsOf(training, training);
    Verdict verdict{.measure = judge.measure(),
                    .network = judge.standingOf(own, held),
                    .onTraining = judge.standingOf(onTraining, training),
                    .season = samples.timeline.season,
                    .fewGroups = samples.timeline.ranks.empty() ? fewGroupsIn(held) : 0,
                    .hasThreshold = model.threshold.has_value()};

    // Of the rivals that it does not beat, a naive one says more than the linear model, and the best of those
    // most.
    double ofClosest = HUGE_VAL, ofAhead = HUGE_VAL, ofBeaten = HUGE_VAL;
    const auto meet = [&](const SampleErrors& rival, Finding ifNoBetter, const char* name) {
        const double error = judge.meanOf(rival.judged, held).value;
        const bool counts = ifNoBetter == Finding::NoBetterThanLinear ? verdict.finding == Finding::Better
                                                                      : error < ofClosest;
        // A few wild errors make a rival's mean unsure. It is beaten all the same if a better rival is.
        const bool isSame =
            ifNoBetter == Finding::NoBetterThanLastValue && model.schema.target.calibration.repeatsLastValue;
        const bool isBeaten = !isSame && (error >= ofBeaten || beats(judge, own, rival, held));
        if (isBeaten) ofBeaten = std::min(ofBeaten, error);
        if (counts && !isBeaten) {
            verdict.finding = ifNoBetter;
            verdict.leadsWithinChance = judge.meanOf(own.judged, held).value < error * (1 - 1e-9) &&
                                        !model.schema.target.calibration.repeatsLastValue;
            ofClosest = error;
        }
        if (error < ofAhead && beats(judge, rival, own, held))
            std::tie(verdict.ahead, ofAhead) = std::pair(name, error);
        return judge.standingOf(rival, held);
    };
    verdict.constant = meet(judge.errorsOfConstant(), Finding::NoBetterThanConstant, "The constant");
    const auto repeating = [&](bool bySeason, Finding ifNoBetter, const char* name) {
        const Timeline& timeline = samples.timeline;
        const TargetSchema& target = model.schema.target;
        std::vector<float> targets;
        if (target.isForecast() && (!bySeason || timeline.season > 0))
            targets =
                repeatedPast(*timeline.history, bySeason ? timeline.season : 0, target.columns.front(), held);
        if (!target.isForecast() && target.isUsed())
            targets = earlierTargets(bySeason ? timeline.seasonBefore : timeline.lastKnown, samples, held);
        return targets.empty() ? std::nullopt
                               : std::optional(meet(judge.errorsOfRepeating(targets), ifNoBetter, name));
    };
    verdict.lastValue = repeating(false, Finding::NoBetterThanLastValue, "The last value");
    verdict.seasonal = repeating(true, Finding::NoBetterThanSeasonal, "The last season");
    bool hasDrifted = false, matchesTrees = false;
    if (const std::optional<Model> linear =
            fitLinearModel(model, dataset, device, partOf(onProgress, 0, 0.4))) {
        const Outcomes itsTraining = outcomesOf(*linear, dataset.samples, training.rows, device.cpu());
        const SampleErrors rival =
            judge.errorsOf(outcomesOf(*linear, samples, held.rows, device.cpu()), itsTraining);
        verdict.linear = meet(rival, Finding::NoBetterThanLinear, "The linear model");
        verdict.linearWins =
            judge.meanOf(rival.judged, held).value < judge.meanOf(own.judged, held).value * (1 - 1e-9);
        hasDrifted = !samples.timeline.ranks.empty() &&
                     judge.meanOf(rival.judged, held).value >
                         1.5 * judge.meanOf(judge.errorsOf(itsTraining, itsTraining).judged, training).value;
    }
    if (const std::optional<OwnOutcomes> trees =
            outcomesOfTrees(model.schema, dataset, samples, outcomes, device.cpu().resolved().threads,
                            partOf(onProgress, 0.4, 1))) {
        const SampleErrors rival = judge.errorsOf(trees->held, trees->training);
        verdict.trees = judge.standingOf(rival, held);
        verdict.beatsTrees = beats(judge, own, rival, held);
        // Trees fit their training rows closely too. That does no harm to a network that keeps up with them.
        matchesTrees = !beats(judge, rival, own, held);
        if (judge.meanOf(rival.judged, held).value < ofAhead && beats(judge, rival, own, held))
            verdict.ahead = "The model of boosted trees";
    }
    // Where the latest rows are harder for a linear model too, the series has changed, and that is no
    // overfitting.
    verdict.overfits = overfits(judge.meanOf(onTraining.judged, training), judge.meanOf(own.judged, held),
                                judge.harmlessGap()) &&
                       !hasDrifted && (!matchesTrees || verdict.finding != Finding::Better);
    return verdict;
}

Assessment assess(const Model& model, const Dataset& dataset, Part part, const Device& device,
                  const OnProgress& onProgress) {
    OwnOutcomes outcomes = ownOutcomes(model, dataset, part, device, partOf(onProgress, 0, 0.6));
    Verdict verdict = verdictOn(outcomes, model, dataset, part, device, partOf(onProgress, 0.6, 1));
    return {std::move(outcomes.held), std::move(verdict)};
}

}  // namespace espalier
