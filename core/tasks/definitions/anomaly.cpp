// The task of finding samples that are unlike the normal ones. A sample's score is its own share of the loss.
#include "core/graph/ops.h"
#include "core/tasks/anomaly_figures.h"
#include "core/tasks/numeric_task.h"

namespace espalier {
namespace {

class Anomaly : public NumericTask {
public:
    std::string name() const override { return "anomaly"; }
    Page page() const override { return Page::Anomalies; }
    TargetCells targetCells() const override { return TargetCells::Faults; }

    Names predictionColumns(const TargetSchema& /*target*/, int64_t /*width*/) const override {
        return {"prediction", "score"};
    }
    Names decisionCells(std::span<const double> prediction, const TargetSchema& target,
                        std::optional<double> /*threshold*/) const override {
        const std::optional<Alarm>& alarm = target.calibration.alarm;
        if (!alarm) return {""};
        return {prediction[0] <= alarm->limit ? "normal" : "anomaly"};
    }
    std::string outputPort() const override { return "score"; }
    std::string importanceTitle() const override { return "score added"; }
    std::string outputHelp() const override { return "a score that is higher for a stranger sample"; }

    const std::vector<Metric>& metrics() const override {
        static const std::vector<Metric> kMetrics{
            {.name = "score", .title = "mean score", .total = "score", .sum = [](const Head& head) {
                 return sumAll(head.output);
             }}};
        return kMetrics;
    }

    void addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                    const TargetSchema& /*target*/) const override {
        if (std::isnan(sample.output[0]))
            throw Error("the model gives no number for some samples, so it cannot be scored.");
        outcomes.errors.push_back(sample.output[0]);
        outcomes.truth.push_back(sample.truth[0]);
    }

    Standing standingOf(std::span<const double> scores, const Outcomes& outcomes) const override {
        const Mean mean(scores, {}, outcomes.groups);
        Standing standing{{mean.value, mean.value - mean.margin(), mean.value + mean.margin()},
                          rocAreaOf(scores, outcomes)};
        if (hasBothKinds(outcomes)) standing.more = {{"roc_auc", standing.leading.value}};
        return standing;
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        TaskReport report;
        if (hasBothKinds(outcomes))
            report.summary = fmt::format("ROC area {:.4f}. ", rocAreaOf(outcomes.errors, outcomes).value);
        const std::optional<Alarm>& alarm = target.calibration.alarm;
        if (!alarm) return report;
        const auto [flagged, precision, recall, f1, falseAlarms] =
            figuresAtLimit(outcomes.errors, alarm->limit, outcomes);
        report.json = {{"limit", alarm->limit}, {"flagged", flagged}};
        report.summary += fmt::format("Above the limit of {}: {} of {}.", figureText(alarm->limit), flagged,
                                      counted(std::ssize(outcomes.rows), "sample"));
        if (!hasBothKinds(outcomes)) return report;
        report.json.update(
            {{"f1", f1}, {"precision", precision}, {"recall", recall}, {"false_alarms", falseAlarms}});
        report.summary += fmt::format(" It finds {:.1f}% of the anomalies and flags {:.1f}% of the normal "
                                      "samples, for an F1 of {:.3f}.",
                                      100 * recall, 100 * falseAlarms, f1);
        return report;
    }
};

}  // namespace

const Task& anomalyTask() {
    static const Anomaly kTask;
    return kTask;
}

}  // namespace espalier
