// A network on a device, taking training steps. What a step does depends only on its number.
#pragma once

#include "core/train/checkpoint.h"
#include "core/train/sample_order.h"

namespace espalier {

/// A lone last sample joins the batch before it, since batch norm can make nothing of one.
int64_t stepsInAnEpoch(int64_t samples, int64_t batch);

class Stepper {
public:
    /// Starts from fresh weights. Both `project` and `dataset` must outlive it.
    Stepper(const Project& project, const Dataset& dataset, const Device& device);

    const Schema& schema() const { return schema_; }
    int64_t batchSize() const { return batch_; }
    int64_t stepsPerEpoch() const { return stepsPerEpoch_; }
    int64_t totalSteps() const { return totalSteps_; }
    double learningRate(int64_t step) const;
    /// Lets the schedule see the epochs that have ended.
    void react(const std::vector<EpochRecord>& history);

    /// Gathers the batch that follows `step` finished ones, trains on it, and returns its size.
    int64_t take(int64_t step);
    Score validate();

    Backend& backend() { return *backend_; }
    /// Copies the tensors out of the backend, and back in.
    void capture(Checkpoint& checkpoint);
    void restore(const Checkpoint& checkpoint);

private:
    std::span<const int32_t> rowsOf(int64_t step);

    const Project& project_;
    const Dataset& dataset_;
    Schema schema_;
    std::unique_ptr<Backend> backend_;
    BatchedProgram training_, evaluation_;
    int64_t batch_, seed_, stepsPerEpoch_, totalSteps_;
    double baseRate_;
    double reaction_ = 1;
    Numbers losses_;
    SampleOrder order_;
};

}  // namespace espalier
