#include "core/steps/stepper.h"

#include <algorithm>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/layers/layer.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/network/programs.h"

namespace espalier {
namespace {

Split drawnRepeatedly(const Split& split, int64_t samples) {
    Split drawn{.run = split.run};
    if (samples == split.trainingSamples()) return drawn;
    if (samples > INT32_MAX / 8)
        throw Error("training: an epoch of {} is too long. Lower draws.", counted(samples, "draw"));
    while (drawn.trainingSamples() < samples)
        std::ranges::copy(split.training, std::back_inserter(drawn.training));
    return drawn;
}

/// The share of each class among these rows.
void countClasses(const Samples& samples, std::span<const int32_t> rows, std::span<float> shares) {
    const auto& labels = std::get<Field::Indices>(samples.field(kTargetField).values);
    std::ranges::fill(shares, 0.F);
    for (const int32_t row : rows) {
        if (labels[row] >= 0) ++shares[labels[row]];
    }
    for (float& share : shares) share /= static_cast<float>(rows.size());
}

}  // namespace

void fillStepInputs(Executable& executable, int64_t step, int64_t seed, double learningRate,
                    int64_t firstSample) {
    std::ranges::fill(executable.realInput(kLearningRateInput), static_cast<float>(learningRate));
    std::ranges::fill(executable.realInput(kStepInput), static_cast<float>(step + 1));
    const std::span<int32_t> counter = executable.indexInput(kCounterInput);
    std::copy_n(randomCounter(seed, step, static_cast<int32_t>(firstSample)).begin(), counter.size(),
                counter.begin());
}

Stepper::Stepper(const Project& project, const TrainingData& data, std::unique_ptr<Backend> backend,
                 Communicator* communicator)
    : project_(project),
      data_(data),
      schema_(modelSchema(project, data.schema)),
      backend_(std::move(backend)),
      training_(*backend_, trainingProgram(project, schema_)),
      evaluation_(*backend_, validationProgram(project, schema_)),
      batch_(project.training.batchSize()),
      seed_(project.training.seed()),
      samplesPerEpoch_(project.training.samplesPerEpoch(data.split.trainingSamples())),
      drawn_(drawnRepeatedly(data.split, samplesPerEpoch_)),
      order_(drawn_.training.empty() ? data.split : drawn_, seed_),
      augmentation_(schema_.precomputed.empty() ? Augmentation(project.data, schema_.inputs.front())
                                                : Augmentation()) {
    stepsPerEpoch_ = project.training.stepsPerEpoch(data.split.trainingSamples());
    const std::map<std::string, StateSpec>& states = training_.program().states;
    for (const auto& [name, spec] : states) {
        // An average starts as its parameter does.
        const std::string like = std::min(name, stateKeptAs(name));
        backend_->write(name, initialValue(like, states.at(like), seed_));
    }
    // The step takes its memory first, and the data may have what is left.
    if (communicator == nullptr) {
        training_.compiledFor(rowsOf(0).size());
    } else {
        const auto [first, end] =
            distributed_.emplace(*communicator, *backend_, distributedPrograms(project, schema_))
                .shareOf(std::ssize(rowsOf(0)));
        if (first < end) distributed_->ownPart().compiledFor(end - first);
    }
    augmentation_.offer(data.samples, *backend_);
}

double Stepper::learningRate(int64_t step) const {
    const MidRunChange plan = project_.training.inForceAt(step);
    return plan.learningRate * reaction_ *
           plannedFactor(project_.training.schedule, {step, plan.epochs * stepsPerEpoch_, stepsPerEpoch_});
}

void Stepper::react(const Numbers& losses) { reaction_ = reactiveFactor(project_.training.schedule, losses); }

std::span<const int32_t> Stepper::rowsOf(int64_t step) {
    const int64_t index = step % stepsPerEpoch_;
    const int64_t end = index + 1 == stepsPerEpoch_ ? samplesPerEpoch_ : (index + 1) * batch_;
    return order_.rows(step / stepsPerEpoch_, index * batch_, end);
}

Executable& Stepper::filled(BatchedProgram& program, int64_t step, double rate, IndexRange indices) {
    std::span<const int32_t> rows = rowsOf(step).subspan(indices[0], indices[1] - indices[0]);
    if (data_.views > 1) {
        viewed_.assign(rows.begin(), rows.end());
        for (int32_t& row : viewed_)
            row += static_cast<int32_t>((row + step / stepsPerEpoch_) % data_.views) *
                   (data_.samples.count / data_.views);
        rows = viewed_;
    }
    Executable& executable = program.filled(data_.samples, rows);
    augmentation_.apply(data_.samples, rows, *backend_, executable,
                        mix(mix(hashBytes("augment"), seed_), step), indices[0]);
    fillStepInputs(executable, step, seed_, rate, indices[0]);
    return executable;
}

Executable& Stepper::replay(BatchedProgram& program, int64_t step, double rate) {
    Executable& executable = filled(program, step, rate, {0, std::ssize(rowsOf(step))});
    executable.run();
    return executable;
}

void Stepper::takeDistributed(int64_t step, double rate) {
    const int64_t count = std::ssize(rowsOf(step));
    const IndexRange indices = distributed_->shareOf(count);
    Executable* own = nullptr;
    if (indices[0] < indices[1]) {
        own = &filled(distributed_->ownPart(), step, rate, indices);
        own->realInput(kShareInput).front() =
            static_cast<float>(indices[1] - indices[0]) / static_cast<float>(count);
        if (const std::span<float> shares = own->realInput(kClassSharesInput); !shares.empty())
            countClasses(data_.samples, rowsOf(step), shares);
        own->run();
    }
    Executable& update = distributed_->allReduce(own);
    fillStepInputs(update, step, seed_, rate);
    update.run();
}

int64_t Stepper::take(int64_t step, double rate) {
    if (distributed_) {
        takeDistributed(step, rate);
    } else {
        replay(training_, step, rate);
    }
    return step % stepsPerEpoch_ + 1 < stepsPerEpoch_ ? batch_
                                                      : samplesPerEpoch_ - (stepsPerEpoch_ - 1) * batch_;
}

Score Stepper::validate() {
    const Rows& rows = data_.split.validation;
    if (!distributed_) return scoreOf(measure(*backend_, evaluation_, data_.samples, rows, batch_), schema_);
    const auto [first, end] = distributed_->batchesOf(std::ssize(rows), batch_);
    const Rows own(rows.begin() + first, rows.begin() + end);
    const Totals totals = measure(*backend_, evaluation_, data_.samples, own, batch_);
    return scoreOf(distributed_->allReduce(totals, evaluation_.program()), schema_);
}

std::string Stepper::stateKeptAs(const std::string& name) const {
    const std::map<std::string, StateSpec>& states = training_.program().states;
    if (states.contains(averageOf(name))) return averageOf(name);
    const std::string parameter = name.substr(0, name.rfind('.'));
    return averageOf(parameter) == name && states.contains(parameter) ? parameter : name;
}

void Stepper::startFrom(const NamedArrays& weights) {
    for (const auto& [name, value] : weights) {
        if (!training_.program().states.contains(name)) continue;
        backend_->write(name, value);
        if (const std::string average = stateKeptAs(name); average != name) backend_->write(average, value);
    }
}

NamedArrays Stepper::weights() {
    NamedArrays weights;
    for (const auto& [name, spec] : training_.program().states) {
        if (spec.role != StateSpec::Role::Optimizer) weights[name] = backend_->read(stateKeptAs(name));
    }
    return weights;
}

Snapshot Stepper::snapshot() {
    Snapshot snapshot{.totals = backend_->totals()};
    for (const auto& [name, spec] : training_.program().states) {
        if (training_.program().isFrozen(name)) continue;
        (spec.role == StateSpec::Role::Optimizer ? snapshot.optimizer : snapshot.weights)[name] =
            backend_->read(stateKeptAs(name));
    }
    return snapshot;
}

void Stepper::restore(const NamedArrays& weights, const NamedArrays& optimizer, const Totals& totals) {
    for (const auto& [name, spec] : training_.program().states) {
        if (training_.program().isFrozen(name)) continue;
        const NamedArrays& arrays = spec.role == StateSpec::Role::Optimizer ? optimizer : weights;
        const auto found = arrays.find(name);
        if (found == arrays.end() || found->second.shape != spec.shape) {
            throw Error("the checkpoint has no tensor {} of shape {}. It is damaged.", inQuotes(name),
                        describe(spec.shape));
        }
        backend_->write(stateKeptAs(name), found->second);
    }
    backend_->setTotals(totals);
}

}  // namespace espalier
