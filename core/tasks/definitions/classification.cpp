// The task of choosing one class for each sample. The network gives a score for each, whose softmax is
// predicted.
#include <numeric>

#include "core/tasks/class_figures.h"

namespace espalier {
namespace {

/// Counts the samples whose first largest score is that of their class.
Tensor countCorrect(const Head& head) {
    const Tensor scores = head.output;
    const int64_t classes = scores.shape()[1];
    const Tensor marks = static_cast<double>(classes) - arange(scores, 1);
    const Tensor chosen =
        reduce(Reduction::Max, equal(scores, reduce(Reduction::Max, scores, {1})) * marks, {1});
    return sumAll(equal(chosen, sum(oneHot(head.truth, classes) * marks, {1})));
}

/// 1 where the likeliest is wrong, once each probability is divided by that class's `usual`.
Numbers mistakesOf(const Outcomes& outcomes, const Numbers& usual) {
    if (outcomes.predicted.empty()) return outcomes.errors;
    Numbers mistakes;
    Rows classes(outcomes.width);
    std::iota(classes.begin(), classes.end(), 0);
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

class ClassJudge : public Judge {
public:
    ClassJudge(const Task& task, const Outcomes& training, const Outcomes& held) : task_(task), held_(held) {
        const std::vector<ClassFigures> classes = figuresByClass(training);
        const auto commonest = std::ranges::max_element(classes, {}, &ClassFigures::samples);
        commonest_ = static_cast<int32_t>(commonest - classes.begin());
        hasRareClasses_ = std::ranges::any_of(
            classes, [&](const ClassFigures& one) { return 4 * one.samples < commonest->samples; });
    }

    Measure measure() const override {
        if (!hasRareClasses_) return {"Accuracy"};
        return {.title = "Mean recall",
                .reason = "Some classes are rare, so this goes by the mean of the classes' recalls, with "
                          "each class given the same weight in the choice.",
                .weighsClasses = true};
    }

    SampleErrors errorsOf(const Outcomes& outcomes, const Outcomes& training) const override {
        const Numbers plain = mistakesOf(outcomes, {});
        return {plain, hasRareClasses_ ? mistakesOf(outcomes, usualChances(training)) : plain};
    }

    SampleErrors errorsOfConstant() const override {
        return errorsOfRepeating(std::vector(held_.rows.size(), NAN));
    }

    SampleErrors errorsOfRepeating(std::span<const float> learnt) const override {
        Numbers mistakes;
        for (size_t index = 0; index < learnt.size(); ++index) {
            const int32_t chosen =
                std::isnan(learnt[index]) ? commonest_ : static_cast<int32_t>(learnt[index]);
            mistakes.push_back(chosen == held_.labels[index] ? 0 : 1);
        }
        return {mistakes, mistakes};
    }

    Standing standingOf(const SampleErrors& errors, const Outcomes& outcomes) const override {
        Standing standing = task_.standingOf(errors.scored, outcomes);
        if (!hasRareClasses_) return standing;
        standing.leading = accuracyOf(errors.judged, outcomes.labels, outcomes.groups);
        standing.more = {{"balanced_accuracy", standing.leading.value}};
        return standing;
    }

    Mean meanOf(const Numbers& errors, const Outcomes& outcomes) const override {
        return Mean(errors, hasRareClasses_ ? std::span(outcomes.labels) : std::span<const int32_t>(),
                    outcomes.groups);
    }

    /// Two samples of a rare class that agree show no spread, and yet prove little.
    double hiddenVariance() const override {
        if (!hasRareClasses_) return 0;
        std::vector<ClassFigures> present = figuresByClass(held_);
        std::erase_if(present, [](const ClassFigures& one) { return one.samples == 0; });
        double variance = 0;
        for (const ClassFigures& one : present)
            variance += std::pow(static_cast<double>(one.samples * std::ssize(present)), -2);
        return variance;
    }

    double harmlessGap() const override { return 0.05; }

private:
    const Task& task_;
    const Outcomes& held_;
    int32_t commonest_ = 0;
    bool hasRareClasses_ = false;
};

class Classification : public Task {
public:
    std::string name() const override { return "classification"; }
    Page page() const override { return Page::Categorical; }

    TargetCells targetCells() const override { return TargetCells::Labels; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override {
        return input(graph, target.field, {kBatch}, DType::Int32);
    }

    std::string defaultLoss() const override { return "softmax_cross_entropy"; }
    bool suitsLoss(const std::string& type, const TargetSchema& target) const override {
        return type == defaultLoss() || (type == "binary_cross_entropy" && target.classes.size() == 2);
    }
    std::string lossInsteadOf(const std::string& /*activation*/, const Shape& output,
                              const TargetSchema& target) const override {
        return target.classes.size() == 2 && output == Shape{1} ? "binary_cross_entropy" : defaultLoss();
    }

    /// The softmax must not be applied twice.
    Tensor outputFrom(Tensor layer) const override {
        const auto* composite = layer.node().as<op::Composite>();
        return composite != nullptr && composite->kind == CompositeKind::Softmax ? layer.input(0) : layer;
    }
    Tensor prediction(Tensor output, const TargetSchema& /*target*/) const override {
        return softmax(output, 1);
    }
    /// The lead of the top class over the mean of the classes' scores.
    Tensor explained(Tensor output) const override {
        const Tensor isTop = equal(output, reduce(Reduction::Max, output, {1}));
        return output * detach(isTop - 1 / static_cast<double>(output.shape()[1]));
    }

    Names predictionColumns(const TargetSchema& target, int64_t /*width*/) const override {
        Names headings{"prediction"};
        for (const std::string& label : target.classes) headings.push_back("p_" + label);
        return headings;
    }
    Names decisionCells(std::span<const double> prediction, const TargetSchema& target,
                        std::optional<double> threshold) const override {
        const int32_t chosen = chosenClass(prediction, threshold);
        return {std::isnan(prediction[chosen]) ? "" : target.classes[chosen]};
    }
    PointAnswer pointAnswer(std::span<const double> prediction,
                            std::optional<double> threshold) const override {
        const int32_t chosen = chosenClass(prediction, threshold);
        return {static_cast<double>(chosen), prediction[chosen]};
    }
    std::string outputPort() const override { return "probabilities"; }
    std::string outputHelp() const override { return "a probability for each class"; }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics{{.name = "accuracy",
                                                   .title = "accuracy",
                                                   .total = "correct",
                                                   .sum = countCorrect,
                                                   .higherIsBetter = true,
                                                   .isShare = true}};
        return kMetrics;
    }

    /// The softmax is taken here, in double precision.
    void addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                    const TargetSchema& /*target*/) const override {
        const double best = std::ranges::max(sample.output);
        Numbers chances;
        chances.reserve(sample.output.size());
        for (const float score : sample.output) chances.push_back(std::exp(score - best));
        const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
        if (std::isnan(total))
            throw Error("the model gives no number for some samples, so it cannot be scored.");
        for (double& chance : chances) chance /= total;

        const int32_t label = outcomes.labels.emplace_back(static_cast<int32_t>(sample.truth[0]));
        const int32_t chosen = outcomes.chosen.emplace_back(chosenClass<double>(chances, sample.threshold));
        outcomes.errors.push_back(chosen == label ? 0 : 1);
        outcomes.chanceOfLabel.push_back(chances[label]);
        outcomes.chanceOfChosen.push_back(chances[chosen]);
        if (outcomes.width <= Outcomes::kWidestKept)
            outcomes.predicted.insert(outcomes.predicted.end(), chances.begin(), chances.end());
    }

    Standing standingOf(std::span<const double> errors, const Outcomes& outcomes) const override {
        const Estimate accuracy = accuracyOf(errors, {}, outcomes.groups);
        return {accuracy,
                accuracy,
                {{"balanced_accuracy", accuracyOf(errors, outcomes.labels, outcomes.groups).value}}};
    }

    std::unique_ptr<Judge> judge(const TargetSchema& /*target*/, const Outcomes& training,
                                 const Outcomes& held) const override {
        return std::make_unique<ClassJudge>(*this, training, held);
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        constexpr int64_t kWidestMatrix = 20;
        const auto roughly = [](double share) {
            return std::isnan(share) ? "–" : fmt::format("{:.1f}%", 100 * share);
        };
        const Metric& accuracy = metrics().front();
        TaskReport report{.brief = {{"class", "samples", "recall", "precision"}},
                          .table = {{"Class", "Samples", "Recall", "Precision"}}};
        const std::vector<ClassFigures> figures = figuresByClass(outcomes);
        Numbers areas;
        for (int32_t label = 0; label < outcomes.width; ++label) {
            const auto& [samples, precision, recall] = figures[label];
            const Ranking ranking = rankingOf(outcomes, label);
            const std::string& title = target.classes[label];
            report.json["classes"].push_back({{"name", title},
                                              {"samples", samples},
                                              {"precision", precision},
                                              {"recall", recall},
                                              {"roc_auc", ranking.rocArea},
                                              {"average_precision", ranking.averagePrecision},
                                              {"calibration_error", reliabilityOf(outcomes, label).error}});
            if (!ranking.points.empty()) areas.push_back(ranking.rocArea);
            report.brief.push_back({title, std::to_string(samples), roughly(recall), roughly(precision)});
            report.table.push_back(
                {title, std::to_string(samples), accuracy.text(recall), accuracy.text(precision)});
        }
        report.json["roc_auc"] = areas.empty() ? NAN : Mean(areas).value;
        if (outcomes.width > Outcomes::kWidestKept) {
            report.brief.clear();
            return report;
        }
        std::vector counts(outcomes.width, Integers(outcomes.width));
        for (const auto& [cell, count] : confusionOf(outcomes)) counts[cell.first][cell.second] = count;
        report.json["confusion"] = counts;
        for (int32_t label = 0; outcomes.width <= kWidestMatrix && label < outcomes.width; ++label) {
            report.table.front().push_back("as " + target.classes[label]);
            for (const int64_t count : counts[label])
                report.table[label + 1].push_back(std::to_string(count));
        }
        return report;
    }

    double badness(const Outcomes& outcomes, size_t first, size_t count) const override {
        return Mean(std::span(outcomes.errors).subspan(first, count),
                    std::span(outcomes.labels).subspan(first, count))
            .value;
    }
    std::string importanceTitle() const override { return "mean recall lost"; }
};

}  // namespace

const Task& classificationTask() {
    static const Classification kTask;
    return kTask;
}

}  // namespace espalier
