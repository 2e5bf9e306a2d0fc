#include "core/train/stepper.h"

#include <algorithm>

#include "core/graph/random.h"
#include "core/layers/layer.h"
#include "core/layers/wording.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/programs.h"

namespace espalier {

int64_t stepsInAnEpoch(int64_t samples, int64_t batch) {
    return std::max<int64_t>(1, samples / batch + (samples % batch > 1 ? 1 : 0));
}

Stepper::Stepper(const Project& project, const Dataset& dataset, const Device& device)
    : project_(project),
      dataset_(dataset),
      schema_(modelSchema(project, dataset.binding.schema)),
      backend_(device.open()),
      training_(*backend_, trainingProgram(project, schema_)),
      evaluation_(*backend_, evaluationProgram(project, schema_)),
      batch_(project.training.options().integer("batch_size")),
      seed_(project.training.options().integer("seed")),
      baseRate_(project.training.options().number("learning_rate")),
      order_(dataset.binding.split, seed_) {
    stepsPerEpoch_ = stepsInAnEpoch(dataset.binding.split.trainingSamples(), batch_);
    totalSteps_ = stepsPerEpoch_ * project.training.options().integer("epochs");
    for (const auto& [name, spec] : training_.program().states)
        backend_->write(name, initialValue(name, spec, seed_));
}

double Stepper::learningRate(int64_t step) const {
    return baseRate_ * reaction_ *
           plannedFactor(project_.training.schedule, {step, totalSteps_, stepsPerEpoch_});
}

void Stepper::react(const std::vector<EpochRecord>& history) {
    for (const EpochRecord& record : std::span(history).subspan(losses_.size())) {
        losses_.push_back(record.validation.samples > 0 ? record.validation.loss : record.training.loss);
    }
    reaction_ = reactiveFactor(project_.training.schedule, losses_);
}

std::span<const int32_t> Stepper::rowsOf(int64_t step) {
    const int64_t place = step % stepsPerEpoch_;
    const int64_t end =
        place + 1 == stepsPerEpoch_ ? dataset_.binding.split.trainingSamples() : (place + 1) * batch_;
    return order_.rows(step / stepsPerEpoch_, place * batch_, end);
}

int64_t Stepper::take(int64_t step) {
    const std::span<const int32_t> rows = rowsOf(step);
    Executable& executable = training_.filled(dataset_.samples, rows);
    std::ranges::fill(executable.realInput(kLearningRateInput), static_cast<float>(learningRate(step)));
    std::ranges::fill(executable.realInput(kStepInput), static_cast<float>(step + 1));
    const std::span<int32_t> counter = executable.indexInput(kCounterInput);
    std::copy_n(randomCounter(seed_, step).begin(), counter.size(), counter.begin());
    executable.run();
    return std::ssize(rows);
}

Score Stepper::validate() {
    return measure(*backend_, evaluation_, schema_, dataset_.samples, dataset_.binding.split.validation,
                   batch_);
}

void Stepper::capture(Checkpoint& checkpoint) {
    for (const auto& [name, spec] : training_.program().states) {
        NamedArrays& arrays =
            spec.role == StateSpec::Role::Optimizer ? checkpoint.optimizer : checkpoint.model.weights;
        arrays[name] = backend_->read(name);
    }
    checkpoint.progress.totals = backend_->totals();
}

void Stepper::restore(const Checkpoint& checkpoint) {
    for (const auto& [name, spec] : training_.program().states) {
        const NamedArrays& arrays =
            spec.role == StateSpec::Role::Optimizer ? checkpoint.optimizer : checkpoint.model.weights;
        const auto found = arrays.find(name);
        if (found == arrays.end() || found->second.shape != spec.shape) {
            throw Error("the checkpoint has no tensor {} of shape {}. It is damaged.", inQuotes(name),
                        describe(spec.shape));
        }
        backend_->write(name, found->second);
    }
    backend_->setTotals(checkpoint.progress.totals);
    react(checkpoint.progress.history);
}

}  // namespace espalier
