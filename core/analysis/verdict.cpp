#include "core/analysis/verdict.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/linear_model.h"
#include "core/analysis/some_rows.h"

namespace espalier {
namespace {

using Finding = Verdict::Finding;

/// Sample by sample, which takes out how hard each sample is for both.
bool beats(const std::vector<double>& errors, std::vector<double> rivals, std::span<const int32_t> labels) {
    for (size_t place = 0; place < errors.size(); ++place) rivals[place] -= errors[place];
    const Mean lead(rivals, labels);
    return lead.value > kDeviations * std::sqrt(lead.variance);
}

bool overfits(const Mean& training, const Mean& heldOut, bool classes) {
    const double gap = heldOut.value - training.value;
    return gap > kDeviations * std::sqrt(training.variance + heldOut.variance) &&
           training.value < heldOut.value / 2 && (!classes || gap > 0.05);
}

OnProgress partOf(const OnProgress& onProgress, double from, double to) {
    if (!onProgress) return {};
    return [=](double share) { onProgress(from + share * (to - from)); };
}

}  // namespace

Standing::Standing(std::span<const double> errors, std::span<const int32_t> labels)
    : score(labels.empty() ? rmseOf(errors) : accuracyOf(errors)) {
    if (!labels.empty()) balancedAccuracy = accuracyOf(errors, labels);
}

const char* Verdict::findingName() const {
    return std::array{"no_better_than_constant", "no_better_than_linear",
                      "better"}[static_cast<size_t>(finding)];
}

std::string Verdict::headline() const {
    const std::string main = finding == Finding::NoBetterThanConstant ? "No better than the baseline"
                             : finding == Finding::NoBetterThanLinear ? "No better than a linear model"
                             : linear                                 ? "Better than a linear model"
                                                                      : "Better than the baseline";
    return overfits ? main + ", and it overfits" : main;
}

std::string Verdict::explanation(const Schema& schema) const {
    std::string text =
        finding == Finding::NoBetterThanConstant
            ? "These samples do not show that it beats always giving the same answer."
        : finding == Finding::NoBetterThanLinear
            ? "It has learnt something, but these samples do not show that a network was needed."
            : "Its lead is more than chance would give on this many samples.";
    if (trailsLinear) text += " The linear model is clearly ahead of it.";
    if (hasRareClasses) text += " Some classes are rare, so this goes by the mean of the classes' recalls.";
    if (overfits) {
        text +=
            fmt::format(" It scores {} on its training samples. Try more data, dropout or a smaller network.",
                        metricText(leading(onTraining).value, schema));
    }
    return text;
}

std::vector<std::pair<std::string, Standing>> Verdict::standings() const {
    std::vector<std::pair<std::string, Standing>> all{{"Network", network}};
    if (linear) all.emplace_back("Linear", *linear);
    all.emplace_back("Constant", constant);
    return all;
}

TextRows Verdict::table(const Schema& schema) const {
    const char* measure = schema.target.isClass() ? "Accuracy" : "RMSE";
    TextRows rows{
        {"Model", hasRareClasses ? "Mean recall" : measure, "95% interval", hasRareClasses ? measure : ""}};
    for (const auto& [name, standing] : standings()) {
        const auto [value, low, high] = leading(standing);
        rows.push_back({name, metricText(value, schema),
                        metricText(low, schema) + " to " + metricText(high, schema),
                        hasRareClasses ? metricText(standing.score.value, schema) : ""});
    }
    return rows;
}

Assessment assess(const Model& model, const Dataset& dataset, Part part, const Device& device,
                  const OnProgress& onProgress) {
    const Samples& samples = dataset.samplesOf(part);
    const Rows& rows = dataset.heldOutRows(part);
    if (rows.empty()) throw Error("this run has no {} set.", part == Part::Test ? "test" : "validation");
    if (!canBeJudged(model))
        throw Error("this network compares its output with nothing, so it has a loss but no score.");
    const Outcomes training =
        outcomesOf(model, dataset.samples, someTrainingRows(dataset.binding.split, 10'000), device, {},
                   partOf(onProgress, 0, 0.3));
    Outcomes held = outcomesOf(model, samples, rows, device, training.means, partOf(onProgress, 0.3, 0.6));

    std::vector<double> ofConstant = held.errorsOfConstant;
    bool rare = false;
    if (held.areClasses()) {
        const std::vector<ClassFigures> classes = figuresByClass(training);
        const auto commonest = std::ranges::max_element(classes, {}, &ClassFigures::samples);
        rare = std::ranges::any_of(
            classes, [&](const ClassFigures& one) { return 4 * one.samples < commonest->samples; });
        for (const int32_t label : held.labels)
            ofConstant.push_back(label == commonest - classes.begin() ? 0 : 1);
    }
    const auto strataOf = [&](const Outcomes& outcomes) {
        return rare ? std::span(outcomes.labels) : std::span<const int32_t>();
    };
    Verdict verdict{.finding = beats(held.errors, ofConstant, strataOf(held)) ? Finding::Better
                                                                              : Finding::NoBetterThanConstant,
                    .overfits = overfits(Mean(training.errors, strataOf(training)),
                                         Mean(held.errors, strataOf(held)), held.areClasses()),
                    .hasRareClasses = rare,
                    .network = Standing(held.errors, held.labels),
                    .onTraining = Standing(training.errors, training.labels),
                    .constant = Standing(ofConstant, held.labels)};
    if (std::optional<Model> linear = fitLinearModel(model, dataset, device, partOf(onProgress, 0.6, 1))) {
        // A threshold lifts the mean recall, so the rival gets its own.
        if (const Rows& validation = dataset.binding.split.validation;
            model.threshold && rare && !validation.empty()) {
            const Outcomes own = outcomesOf(*linear, dataset.samples, validation, device.cpu());
            if (!rankingOf(own, 1).points.empty()) linear->threshold = balancedThreshold(own);
        }
        const std::vector<double> errors = outcomesOf(*linear, samples, rows, device.cpu()).errors;
        verdict.linear.emplace(errors, held.labels);
        if (verdict.finding == Finding::Better && !beats(held.errors, errors, strataOf(held)))
            verdict.finding = Finding::NoBetterThanLinear;
        verdict.trailsLinear = beats(errors, held.errors, strataOf(held));
    }
    return {std::move(held), verdict};
}

}  // namespace espalier
