// The task of predicting counts. The network learns the logarithm of the expected count, so no prediction is
// below 0, and the Poisson loss expects larger counts to vary more.
#include "core/base/moments.h"
#include "core/graph/ops.h"
#include "core/tasks/numeric_task.h"

namespace espalier {
namespace {

/// Beyond this, the exponential's square would overflow a float.
constexpr double kLargestLogarithm = 40;

Tensor expectedCount(Tensor logarithm) {
    return exp(clamp(logarithm, -kLargestLogarithm, kLargestLogarithm));
}

/// Half the Poisson deviance, which is 0 for a perfect prediction.
Tensor poissonLoss(Tensor logarithm, Tensor count) {
    return exp(logarithm) - count + count * (log(count + 1e-30) - logarithm);
}

class Counts : public NumericTask {
public:
    std::string name() const override { return "counts"; }

    std::string objectionTo(double least) const override {
        return least < 0 ? "has values below 0, so it holds no counts. Choose the task regression." : "";
    }

    /// An untrained network gives about 0, which thus stands for the mean count.
    void fitScale(ColumnSchema& column, std::span<const double> values) const override {
        RunningMoments running;
        for (const double value : values) running.add(value);
        if (running.moments().mean > 0) column.scale = running.moments().mean;
    }

    std::string defaultLoss() const override { return "poisson"; }

    std::optional<TaskLoss> ownLoss() const override {
        return TaskLoss{.type = defaultLoss(),
                        .help = "The loss for counts. It takes the logarithm of the expected count.",
                        .of = poissonLoss,
                        .inverseLink = expectedCount};
    }

    bool suitsLoss(const std::string& type, const TargetSchema& /*target*/) const override {
        return type == defaultLoss();
    }
};

}  // namespace

const Task& countsTask() {
    static const Counts kTask;
    return kTask;
}

}  // namespace espalier
