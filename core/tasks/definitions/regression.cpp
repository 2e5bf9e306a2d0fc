// The task of predicting numbers. The network learns them standardised, or their standardised logarithms.
#include "core/base/moments.h"
#include "core/tasks/numeric_task.h"

namespace espalier {
namespace {

class Regression : public NumericTask {
public:
    std::string name() const override { return "regression"; }
    bool isLinear() const override { return true; }

    void fitScale(ColumnSchema& column, std::span<const double> values) const override {
        RunningMoments running;
        for (const double value : values) running.add(column.logarithmic ? std::log(value) : value);
        column.origin = running.moments().mean;
        if (running.moments().deviation > 0) column.scale = running.moments().deviation;
    }
};

}  // namespace

const Task& regressionTask() {
    static const Regression kTask;
    return kTask;
}

}  // namespace espalier
