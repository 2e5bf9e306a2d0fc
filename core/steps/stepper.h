// A network on a device, taking training steps. What a step does depends only on its number.
#pragma once

#include "core/samples/augmentation.h"
#include "core/samples/sample_order.h"
#include "core/steps/distributed_step.h"
#include "core/steps/score.h"

namespace espalier {

struct TrainingData {
    const Schema& schema;
    const Samples& samples;
    const Split& split;
    /// With more than one, the samples are that many versions of the data, one after another.
    int32_t views = 1;
};

/// All that a backend holds of a run, but for its frozen weights.
struct Snapshot {
    NamedArrays weights, optimizer;
    Totals totals;
    bool operator==(const Snapshot&) const = default;
};

/// Fills the inputs that are no part of the data, for the step that follows `step` finished ones.
void fillStepInputs(Executable& executable, int64_t step, int64_t seed, double learningRate,
                    int64_t firstSample = 0);

class Stepper {
public:
    /// Starts from fresh weights. `project`, and what `data` refers to, must outlive it. Ranks share each
    /// batch, and the validation.
    Stepper(const Project& project, const TrainingData& data, std::unique_ptr<Backend> backend,
            Communicator* communicator = nullptr);

    const Schema& schema() const { return schema_; }
    int64_t batchSize() const { return batch_; }
    int64_t stepsPerEpoch() const { return stepsPerEpoch_; }
    /// As it is planned after `step` steps.
    int64_t totalSteps(int64_t step = 0) const {
        return stepsPerEpoch_ * project_.training.inForceAt(step).epochs;
    }
    double learningRate(int64_t step) const;
    /// Lets the schedule see the loss of each epoch that has ended.
    void react(const Numbers& losses);

    /// Gathers the batch that follows `step` finished ones, trains on it, and returns its size.
    int64_t take(int64_t step) { return take(step, learningRate(step)); }
    /// The same at any rate.
    int64_t take(int64_t step, double rate);
    /// Runs another program on the batch and the random numbers of that step.
    Executable& replay(BatchedProgram& program, int64_t step, double rate = 0);
    Score validate();

    Backend& backend() { return *backend_; }
    /// Before the first step.
    /// Those of precomputed layers are passed over, and weights() lacks them.
    void startFrom(const NamedArrays& weights);
    /// Where a parameter has a running average, that is its weight, and its latest value counts as the
    /// optimiser's.
    NamedArrays weights();
    Snapshot snapshot();
    void restore(const NamedArrays& weights, const NamedArrays& optimizer, const Totals& totals);

private:
    /// The state of the backend that a snapshot keeps under this name.
    std::string stateKeptAs(const std::string& name) const;
    std::span<const int32_t> rowsOf(int64_t step);
    /// For some positions in that step's batch.
    Executable& filled(BatchedProgram& program, int64_t step, double rate, IndexRange indices);
    void takeDistributed(int64_t step, double rate);

    const Project& project_;
    TrainingData data_;
    Schema schema_;
    std::unique_ptr<Backend> backend_;
    BatchedProgram training_, evaluation_;
    std::optional<DistributedStep> distributed_;
    int64_t batch_, seed_, samplesPerEpoch_, stepsPerEpoch_;
    double reaction_ = 1;
    /// With each training row as often as it is drawn. Empty if that is once.
    Split drawn_;
    SampleOrder order_;
    Augmentation augmentation_;
    Rows viewed_;
};

}  // namespace espalier
