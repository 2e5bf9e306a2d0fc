// The task of predicting the next steps of a series, all at once. The network learns them relative to its
// window.
#include "core/tasks/numeric_task.h"

namespace espalier {
namespace {

class Forecast : public NumericTask {
public:
    std::string name() const override { return "forecast"; }
    Page page() const override { return Page::Forecasts; }
    bool isLinear() const override { return true; }
    void fitScale(ColumnSchema& column, std::span<const double> values) const override {
        regressionTask().fitScale(column, values);
    }

    Names predictionColumns(const TargetSchema& /*target*/, int64_t width) const override {
        if (width == 1) return {"prediction"};
        Names headings;
        for (int64_t step = 1; step <= width; ++step) headings.push_back(fmt::format("prediction_{}", step));
        return headings;
    }
    std::string outputHelp() const override {
        return "a value for each step ahead, in the unit of the series";
    }

    TaskReport report(const Outcomes& outcomes, const TargetSchema& target) const override {
        TaskReport report = NumericTask::report(outcomes, target);
        report.table = report.brief = {{"Steps ahead", "RMSE"}};
        for (int64_t step = 1; step <= outcomes.width; ++step) {
            const double rmse =
                std::sqrt(outcomes.misses[step - 1] / static_cast<double>(outcomes.rows.size()));
            report.json["rmse_by_step"].push_back(rmse);
            report.table.push_back({std::to_string(step), figureText(rmse)});
            if (step == 1 || step % divideUp(outcomes.width, 4) == 0 || step == outcomes.width)
                report.brief.push_back(report.table.back());
        }
        return report;
    }
};

}  // namespace

const Task& forecastTask() {
    static const Forecast kTask;
    return kTask;
}

}  // namespace espalier
