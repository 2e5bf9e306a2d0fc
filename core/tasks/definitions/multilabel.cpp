// The task of giving each sample any number of labels. The network gives a probability for each.
#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/tasks/class_figures.h"
#include "core/tasks/task.h"

namespace espalier {
namespace {

/// A sample's F1 is twice the labels that are both given and true, over the sum of the two counts. With none
/// of either, it is 1.
Tensor sumF1(const Head& head) {
    const Tensor given = less(scalar(head.output, kLabelThreshold), head.output);
    const Tensor both = sum(given * head.truth, {1}), counts = sum(given + head.truth, {1});
    const Tensor hasNone = less(counts, scalar(counts, 0.5));
    return sumAll((both * 2 + hasNone) / (counts + hasNone));
}

template <class Real>
double shortOfF1(std::span<const double> chances, std::span<const Real> truth) {
    double both = 0, counts = 0;
    for (size_t label = 0; label < truth.size(); ++label) {
        const double given = chances[label] > kLabelThreshold ? 1 : 0;
        both += given * truth[label];
        counts += given + truth[label];
    }
    return counts > 0 ? 1 - 2 * both / counts : 0;
}

class LabelJudge : public Judge {
public:
    LabelJudge(const Outcomes& training, const Outcomes& held) : training_(training), held_(held) {}

    Measure measure() const override { return {"F1"}; }
    SampleErrors errorsOf(const Outcomes& outcomes, const Outcomes& /*training*/) const override {
        return {outcomes.errors, outcomes.errors};
    }

    /// The commonest labels, as many of them as score best on the training samples.
    SampleErrors errorsOfConstant() const override {
        constexpr int64_t kMostGiven = 10;
        Numbers chances(held_.width), shares = training_.means, best = chances;
        for (int64_t given = 0; given < std::min(kMostGiven, held_.width); ++given) {
            const auto commonest = std::ranges::max_element(shares);
            chances[commonest - shares.begin()] = 1;
            *commonest = -1;
            if (Mean(errorsOfGiving(chances, training_)).value < Mean(errorsOfGiving(best, training_)).value)
                best = chances;
        }
        const Numbers errors = errorsOfGiving(best, held_);
        return {errors, errors};
    }

    SampleErrors errorsOfRepeating(std::span<const float> learnt) const override {
        const Numbers chances(learnt.begin(), learnt.end());
        const Numbers errors = errorsOfGiving(chances, held_);
        return {errors, errors};
    }

    Standing standingOf(const SampleErrors& errors, const Outcomes& outcomes) const override {
        return multilabelTask().standingOf(errors.scored, outcomes);
    }
    double harmlessGap() const override { return 0.05; }

private:
    /// `chances` are for one sample, and then hold for all, or for each.
    static Numbers errorsOfGiving(const Numbers& chances, const Outcomes& outcomes) {
        Numbers errors;
        for (size_t first = 0; first < outcomes.truth.size(); first += outcomes.width)
            errors.push_back(shortOfF1(std::span(chances).subspan(first % chances.size()),
                                       std::span(outcomes.truth).subspan(first, outcomes.width)));
        return errors;
    }

    const Outcomes &training_, &held_;
};

class Multilabel : public Task {
public:
    std::string name() const override { return "multilabel"; }
    Page page() const override { return Page::Tagged; }
    TargetCells targetCells() const override { return TargetCells::Tags; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override {
        return input(graph, target.field, withBatch(target.shape));
    }

    std::string defaultLoss() const override { return "binary_cross_entropy"; }
    bool suitsLoss(const std::string& type, const TargetSchema& /*target*/) const override {
        return type == defaultLoss();
    }
    std::string lossInsteadOf(const std::string& /*activation*/, const Shape& /*output*/,
                              const TargetSchema& /*target*/) const override {
        return defaultLoss();
    }

    /// The loss has made probabilities of the scores.
    Tensor prediction(Tensor output, const TargetSchema& /*target*/) const override { return output; }

    Names predictionColumns(const TargetSchema& target, int64_t /*width*/) const override {
        Names headings{"prediction"};
        for (const std::string& label : target.labels) headings.push_back("p_" + label);
        return headings;
    }

    Names decisionCells(std::span<const double> prediction, const TargetSchema& target,
                        std::optional<double> /*threshold*/) const override {
        Names given;
        for (size_t label = 0; label < prediction.size(); ++label) {
            if (prediction[label] > kLabelThreshold) given.push_back(target.labels[label]);
        }
        return {fmt::format("{}", fmt::join(given, ";"))};
    }

    PointAnswer pointAnswer(std::span<const double> prediction,
                            std::optional<double> /*threshold*/) const override {
        return {prediction[0]};
    }
    std::string outputPort() const override { return "probabilities"; }
    std::string outputHelp() const override { return "a probability for each label"; }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics{{.name = "f1",
                                                   .title = "F1",
                                                   .total = "f1",
                                                   .sum = sumF1,
                                                   .higherIsBetter = true,
                                                   .isShare = true}};
        return kMetrics;
    }

    void addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                    const TargetSchema& /*target*/) const override {
        if (std::ranges::any_of(sample.output, [](float chance) { return std::isnan(chance); }))
            throw Error("the model gives no number for some samples, so it cannot be scored.");
        const Numbers chances(sample.output.begin(), sample.output.end());
        outcomes.errors.push_back(shortOfF1(chances, sample.truth));
        outcomes.predicted.insert(outcomes.predicted.end(), chances.begin(), chances.end());
        outcomes.truth.insert(outcomes.truth.end(), sample.truth.begin(), sample.truth.end());
        outcomes.means.resize(chances.size());
        for (size_t label = 0; label < chances.size(); ++label)
            outcomes.means[label] +=
                (sample.truth[label] - outcomes.means[label]) / static_cast<double>(outcomes.errors.size());
    }

    Standing standingOf(std::span<const double> errors, const Outcomes& outcomes) const override {
        const Estimate f1 = accuracyOf(errors, {}, outcomes.groups);
        return {f1, f1};
    }

    std::unique_ptr<Judge> judge(const TargetSchema& /*target*/, const Outcomes& training,
                                 const Outcomes& held) const override {
        return std::make_unique<LabelJudge>(training, held);
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        const Metric& f1 = metrics().front();
        const double exact = ratio(static_cast<double>(std::ranges::count(outcomes.errors, 0)),
                                   static_cast<double>(outcomes.errors.size()));
        TaskReport report{
            .json = {{"exact_match", exact}},
            .summary = fmt::format("All labels are right for {} of the samples.", f1.text(exact)),
            .table = {{"Label", "Samples", "Recall", "Precision", "ROC area"}}};
        Numbers areas;
        for (int32_t label = 0; label < outcomes.width; ++label) {
            const Outcomes own = outcomesOfLabel(outcomes, label);
            const auto [samples, precision, recall] = figuresByClass(own)[1];
            const Ranking ranking = rankingOf(own, 1);
            if (!ranking.points.empty()) areas.push_back(ranking.rocArea);
            report.json["labels"].push_back({{"name", target.labels[label]},
                                             {"samples", samples},
                                             {"precision", precision},
                                             {"recall", recall},
                                             {"roc_auc", ranking.rocArea},
                                             {"average_precision", ranking.averagePrecision}});
            report.table.push_back({target.labels[label], std::to_string(samples), f1.text(recall),
                                    f1.text(precision),
                                    ranking.points.empty() ? "–" : fmt::format("{:.3f}", ranking.rocArea)});
        }
        report.json["roc_auc"] = areas.empty() ? NAN : Mean(areas).value;
        report.brief = report.table;
        return report;
    }

    double badness(const Outcomes& outcomes, size_t first, size_t count) const override {
        return Mean(std::span(outcomes.errors).subspan(first, count)).value;
    }
    std::string importanceTitle() const override { return "F1 lost"; }
};

}  // namespace

const Task& multilabelTask() {
    static const Multilabel kTask;
    return kTask;
}

}  // namespace espalier
