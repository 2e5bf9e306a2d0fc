#include "core/analysis/verdict.h"

#include <algorithm>
#include <set>

#include "core/analysis/linear_model.h"
#include "core/analysis/some_rows.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

using Finding = Verdict::Finding;
using Measure = Verdict::Measure;

/// One model's errors, sample by sample: as they are scored, and as the verdict weighs them.
struct Errors {
    Numbers plain, judged;
};

/// For classes: 1 where the likeliest is wrong, once each probability is divided by that class's `usual`.
Numbers mistakesOf(const Outcomes& outcomes, const Numbers& usual) {
    if (outcomes.predicted.empty()) return outcomes.errors;
    Numbers mistakes;
    const Rows classes = allRows(static_cast<int32_t>(outcomes.width));
    for (size_t index = 0; index < outcomes.labels.size(); ++index) {
        const int32_t chosen = std::ranges::max(classes, {}, [&](int32_t label) {
            return outcomes.predicted[index * outcomes.width + label] / (usual.empty() ? 1 : usual[label]);
        });
        mistakes.push_back(chosen == outcomes.labels[index] ? 0 : 1);
    }
    return mistakes;
}

/// The mean probability of each class. For a model that was trained with no class weights, it is the class's
/// share.
Numbers usualChances(const Outcomes& training) {
    constexpr double kFloor = 1e-4;
    Numbers usual(training.width, kFloor);
    for (size_t index = 0; index < training.predicted.size(); ++index)
        usual[index % training.width] +=
            training.predicted[index] / static_cast<double>(training.rows.size());
    return usual;
}

class Judge {
public:
    /// Both outcomes are the network's.
    Judge(const TargetSchema& target, const Outcomes& training, const Outcomes& held)
        : target_(target), training_(training), held_(held) {
        if (held.areClasses()) {
            const std::vector<ClassFigures> classes = figuresByClass(training);
            const auto commonest = std::ranges::max_element(classes, {}, &ClassFigures::samples);
            commonest_ = static_cast<int32_t>(commonest - classes.begin());
            if (std::ranges::any_of(
                    classes, [&](const ClassFigures& one) { return 4 * one.samples < commonest->samples; }))
                measure_ = Measure::MeanRecall;
        } else if (!held.truth.empty() && target.used && !target.columns.empty()) {
            if (target.columns.front().logarithmic) measure_ = Measure::Factor;
            if (target.hasSeveralColumns()) measure_ = Measure::RelativeRmse;
        }
    }

    Measure measure() const { return measure_; }

    /// `training` are the same model's outcomes.
    Errors errorsOf(const Outcomes& outcomes, const Outcomes& training) const {
        if (outcomes.areClasses()) {
            const Numbers plain = mistakesOf(outcomes, {});
            return {plain,
                    measure_ == Measure::MeanRecall ? mistakesOf(outcomes, usualChances(training)) : plain};
        }
        return measure_ == Measure::Score ? Errors{outcomes.errors, outcomes.errors}
                                          : errorsOfValues(outcomes.predicted, outcomes);
    }

    Errors errorsOfConstant() const {
        if (held_.areClasses()) return errorsOfClasses(Rows(held_.rows.size(), commonest_));
        if (measure_ == Measure::Score) return {held_.errorsOfConstant, held_.errorsOfConstant};
        Numbers values(held_.truth.size());
        for (size_t index = 0; index < values.size(); ++index)
            values[index] = training_.means[index % held_.width];
        // Each measure gets the constant that suits it.
        return {held_.errorsOfConstant,
                errorsOfValues(measure_ == Measure::Factor
                                   ? Numbers(values.size(), target_.columns.front().unscaled(0))
                                   : values,
                               held_)
                    .judged};
    }

    /// Of repeating the target of an earlier row, or of the constant where there is none. None if that is
    /// mostly so.
    std::optional<Errors> errorsOfRepeating(const Rows& earlier, const Samples& samples) const {
        if (earlier.empty() || (!held_.areClasses() && held_.truth.empty())) return std::nullopt;
        const Rows sources = permuted(earlier, held_.rows);
        if (2 * std::ranges::count(sources, -1) > std::ssize(sources)) return std::nullopt;
        Numbers values;
        std::vector<float> learnt(samples.field(kTargetField).width);
        for (const int32_t source : sources) {
            if (source >= 0) samples.field(kTargetField).read(source, learnt);
            for (size_t column = 0; column < learnt.size(); ++column) {
                values.push_back(held_.areClasses()
                                     ? (source < 0 ? commonest_ : static_cast<int32_t>(learnt[column]))
                                 : source < 0 ? training_.means[column]
                                              : target_.columns[column].unscaled(learnt[column]));
            }
        }
        return held_.areClasses() ? errorsOfClasses({values.begin(), values.end()})
                                  : errorsOfValues(values, held_);
    }

    Standing standingOf(const Errors& errors, const Outcomes& outcomes) const {
        Standing standing(errors.plain, outcomes);
        if (measure_ == Measure::MeanRecall) {
            standing.leading = standing.balancedAccuracy =
                accuracyOf(errors.judged, outcomes.labels, outcomes.groups);
        } else if (measure_ != Measure::Score) {
            const auto [value, low, high] = standing.leading = rmseOf(errors.judged, outcomes.groups);
            if (measure_ == Measure::Factor)
                standing.leading = {std::exp(value), std::exp(low), std::exp(high)};
        }
        return standing;
    }

    Mean meanOf(const Numbers& errors, const Outcomes& outcomes) const {
        return Mean(errors,
                    measure_ == Measure::MeanRecall ? std::span(outcomes.labels) : std::span<const int32_t>(),
                    outcomes.groups);
    }

    /// Sample by sample, which takes out how hard each sample is for both.
    bool beats(const Errors& own, const Errors& rival) const {
        Numbers leads = rival.judged;
        for (size_t index = 0; index < leads.size(); ++index) leads[index] -= own.judged[index];
        Mean lead = meanOf(leads, held_);
        // Two samples of a rare class that agree show no spread, and yet prove little.
        if (measure_ == Measure::MeanRecall) {
            const std::vector<ClassFigures> classes = figuresByClass(held_);
            const auto present = static_cast<double>(
                std::ranges::count_if(classes, [](const ClassFigures& one) { return one.samples > 0; }));
            for (const ClassFigures& one : classes)
                lead.variance +=
                    one.samples > 0 ? std::pow(static_cast<double>(one.samples) * present, -2) : 0;
        }
        return lead.value > lead.margin();
    }

private:
    Errors errorsOfClasses(const Rows& chosen) const {
        Numbers mistakes;
        for (size_t index = 0; index < chosen.size(); ++index)
            mistakes.push_back(chosen[index] == held_.labels[index] ? 0 : 1);
        return {mistakes, mistakes};
    }

    /// `values` are laid out as the outcomes' truth.
    Errors errorsOfValues(const Numbers& values, const Outcomes& outcomes) const {
        Errors errors{Numbers(outcomes.rows.size()), Numbers(outcomes.rows.size())};
        const auto width = static_cast<double>(outcomes.width);
        for (size_t index = 0; index < values.size(); ++index) {
            const double square = std::pow(values[index] - outcomes.truth[index], 2);
            const double spread =
                training_.spreads[index % outcomes.width] / static_cast<double>(training_.rows.size());
            errors.plain[index / outcomes.width] += square / width;
            errors.judged[index / outcomes.width] +=
                (measure_ == Measure::Factor ? std::pow(std::log(values[index] / outcomes.truth[index]), 2)
                 : measure_ == Measure::RelativeRmse && spread > 0 ? square / spread
                                                                   : square) /
                width;
        }
        return errors;
    }

    const TargetSchema& target_;
    const Outcomes &training_, &held_;
    Measure measure_ = Measure::Score;
    int32_t commonest_ = 0;
};

bool overfits(const Mean& training, const Mean& heldOut, bool classes) {
    const double gap = heldOut.value - training.value;
    return gap > std::hypot(training.margin(), heldOut.margin()) && training.value < heldOut.value / 2 &&
           (!classes || gap > 0.05);
}

OnProgress partOf(const OnProgress& onProgress, double from, double to) {
    if (!onProgress) return {};
    return [=](double share) { onProgress(from + share * (to - from)); };
}

int64_t fewGroupsIn(const Outcomes& outcomes) {
    constexpr size_t kEnough = 10;
    const std::set groups(outcomes.groups.begin(), outcomes.groups.end());
    return groups.size() < std::min(kEnough, outcomes.rows.size() / 2) && !groups.contains(-1)
               ? std::ssize(groups)
               : 0;
}

}  // namespace

Standing::Standing(std::span<const double> errors, const Outcomes& outcomes)
    : score(outcomes.areClasses() ? accuracyOf(errors, {}, outcomes.groups)
                                  : rmseOf(errors, outcomes.groups)),
      leading(score) {
    if (outcomes.areClasses()) balancedAccuracy = accuracyOf(errors, outcomes.labels, outcomes.groups);
}

Assessment assess(const Model& model, const Dataset& dataset, Part part, const Device& device,
                  const OnProgress& onProgress) {
    const Samples& samples = dataset.samplesOf(part);
    const Rows& rows = dataset.heldOutRows(part);
    if (rows.empty()) throw Error("this run has no {} set.", part == Part::Test ? "test" : "validation");
    if (!canBeJudged(model))
        throw Error("this network compares its output with nothing, so it has a loss but no score.");
    const Rows learnt = someTrainingRows(dataset.binding.split, 10'000);
    const Outcomes training =
        outcomesOf(model, dataset.samples, learnt, device, {}, partOf(onProgress, 0, 0.3));
    Outcomes held = outcomesOf(model, samples, rows, device, training.means, partOf(onProgress, 0.3, 0.6));
    const Judge judge(model.schema.target, training, held);
    const Errors own = judge.errorsOf(held, training), onTraining = judge.errorsOf(training, training);
    Verdict verdict{.measure = judge.measure(),
                    .network = judge.standingOf(own, held),
                    .onTraining = judge.standingOf(onTraining, training),
                    .season = samples.timeline.season,
                    .fewGroups = samples.timeline.ranks.empty() ? fewGroupsIn(held) : 0,
                    .hasThreshold = model.threshold.has_value()};

    // Of the rivals that it does not beat, a naive one says more than the linear model, and the best of those
    // most.
    double ofClosest = HUGE_VAL, ofAhead = HUGE_VAL;
    const auto meet = [&](const Errors& rival, Finding ifNoBetter, const char* name) {
        const double error = judge.meanOf(rival.judged, held).value;
        const bool counts = ifNoBetter == Finding::NoBetterThanLinear ? verdict.finding == Finding::Better
                                                                      : error < ofClosest;
        if (counts && !judge.beats(own, rival)) {
            verdict.finding = ifNoBetter;
            verdict.leadsWithinChance = judge.meanOf(own.judged, held).value < error;
            ofClosest = error;
        }
        if (error < ofAhead && judge.beats(rival, own))
            std::tie(verdict.ahead, ofAhead) = std::pair(name, error);
        return judge.standingOf(rival, held);
    };
    verdict.constant = meet(judge.errorsOfConstant(), Finding::NoBetterThanConstant, "The constant");
    if (const auto rival = judge.errorsOfRepeating(samples.timeline.lastKnown, samples);
        rival && model.schema.target.used)
        verdict.lastValue = meet(*rival, Finding::NoBetterThanLastValue, "The last value");
    if (const auto rival = judge.errorsOfRepeating(samples.timeline.seasonBefore, samples);
        rival && model.schema.target.used)
        verdict.seasonal = meet(*rival, Finding::NoBetterThanSeasonal, "The last season");
    bool hasDrifted = false;
    if (const std::optional<Model> linear =
            fitLinearModel(model, dataset, device, partOf(onProgress, 0.6, 1))) {
        const Outcomes itsTraining = outcomesOf(*linear, dataset.samples, learnt, device.cpu());
        const Errors rival = judge.errorsOf(outcomesOf(*linear, samples, rows, device.cpu()), itsTraining);
        verdict.linear = meet(rival, Finding::NoBetterThanLinear, "The linear model");
        hasDrifted = !samples.timeline.ranks.empty() &&
                     judge.meanOf(rival.judged, held).value >
                         1.5 * judge.meanOf(judge.errorsOf(itsTraining, itsTraining).judged, training).value;
    }
    // Where the latest rows are harder for a linear model too, the series has changed, and that is no
    // overfitting.
    verdict.overfits = overfits(judge.meanOf(onTraining.judged, training), judge.meanOf(own.judged, held),
                                held.areClasses()) &&
                       !hasDrifted;
    return {std::move(held), verdict};
}

}  // namespace espalier
