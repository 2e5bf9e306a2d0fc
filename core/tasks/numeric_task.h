// What all tasks share whose prediction is numbers.
#pragma once

#include "core/tasks/task.h"

namespace espalier {

class NumericTask : public Task {
public:
    Page page() const override { return Page::Numeric; }

    TargetCells targetCells() const override { return TargetCells::Numeric; }
    Tensor targetInput(Graph& graph, const TargetSchema& target) const override;

    std::string defaultLoss() const override { return "mean_squared_error"; }
    bool suitsLoss(const std::string& type, const TargetSchema& target) const override;
    std::string lossInsteadOf(const std::string& activation, const Shape& output,
                              const TargetSchema& target) const override;
    Tensor prediction(Tensor output, const TargetSchema& target) const override;

    Names predictionColumns(const TargetSchema& target, int64_t width) const override;
    PointAnswer pointAnswer(std::span<const double> prediction,
                            std::optional<double> /*threshold*/) const override {
        return {prediction[0]};
    }
    std::string outputPort() const override { return "value"; }
    std::string outputHelp() const override { return "values in the target's own unit"; }

    /// The RMSE alone.
    const std::vector<Metric>& metrics() const override;
    void addOutcome(Outcomes& outcomes, const ScoredSample& sample,
                    const TargetSchema& target) const override;
    Standing standingOf(std::span<const double> errors, const Outcomes& outcomes) const override;
    std::unique_ptr<Judge> judge(const TargetSchema& target, const Outcomes& training,
                                 const Outcomes& held) const override;
    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override;
    double badness(const Outcomes& outcomes, size_t first, size_t count) const override;
    std::string importanceTitle() const override { return "RMSE added"; }
};

}  // namespace espalier
