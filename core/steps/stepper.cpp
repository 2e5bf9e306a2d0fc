#include "core/steps/stepper.h"

#include <algorithm>

#include "core/graph/random.h"
#include "core/layers/layer.h"
#include "core/layers/wording.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/programs.h"

namespace espalier {
namespace {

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
                 Crew* crew)
    : project_(project),
      data_(data),
      schema_(modelSchema(project, data.schema)),
      backend_(std::move(backend)),
      training_(*backend_, trainingProgram(project, schema_)),
      evaluation_(*backend_, evaluationProgram(project, schema_)),
      batch_(project.training.batchSize()),
      seed_(project.training.options().integer("seed")),
      order_(data.split, seed_),
      augmentation_(project.data, schema_.inputs.front().shape) {
    stepsPerEpoch_ = project.training.stepsPerEpoch(data.split.trainingSamples());
    for (const auto& [name, spec] : training_.program().states)
        backend_->write(name, initialValue(name, spec, seed_));
    // The step takes its memory first, and the data may have what is left.
    if (crew == nullptr) {
        training_.compiledFor(rowsOf(0).size());
    } else {
        const auto [first, end] = pooled_.emplace(*crew, *backend_, pooledPrograms(project, schema_))
                                      .shareOf(std::ssize(rowsOf(0)));
        if (first < end) pooled_->ownPart().compiledFor(end - first);
    }
    keepOn(*backend_, data.samples, augmentation_.isActive() ? schema_.inputs.front().name : "");
}

double Stepper::learningRate(int64_t step) const {
    const MidRunChange plan = project_.training.inForceAt(step);
    return plan.learningRate * reaction_ *
           plannedFactor(project_.training.schedule, {step, plan.epochs * stepsPerEpoch_, stepsPerEpoch_});
}

void Stepper::react(const Numbers& losses) { reaction_ = reactiveFactor(project_.training.schedule, losses); }

std::span<const int32_t> Stepper::rowsOf(int64_t step) {
    const int64_t place = step % stepsPerEpoch_;
    const int64_t end = place + 1 == stepsPerEpoch_ ? data_.split.trainingSamples() : (place + 1) * batch_;
    return order_.rows(step / stepsPerEpoch_, place * batch_, end);
}

void Stepper::augment(Executable& executable, int64_t step, int64_t firstSample) {
    const InputSchema& input = schema_.inputs.front();
    const std::span<float> batch = executable.realInput(input.name);
    const uint64_t key = mix(mix(hashBytes("augment"), seed_), step);
    const int64_t size = elementCount(input.shape);
    const auto work = [&](int64_t begin, int64_t end) {
        for (int64_t place = begin; place < end; ++place)
            augmentation_.apply(batch.subspan(place * size, size), mix(key, firstSample + place));
    };
    backend_->shareOut(std::ssize(batch) / size, 50 * std::ssize(batch), std::cref(work));
}

Executable& Stepper::filled(BatchedProgram& program, int64_t step, double rate, Pair places) {
    Executable& executable =
        program.filled(data_.samples, rowsOf(step).subspan(places[0], places[1] - places[0]));
    if (augmentation_.isActive()) augment(executable, step, places[0]);
    fillStepInputs(executable, step, seed_, rate, places[0]);
    return executable;
}

Executable& Stepper::replay(BatchedProgram& program, int64_t step, double rate) {
    Executable& executable = filled(program, step, rate, {0, std::ssize(rowsOf(step))});
    executable.run();
    return executable;
}

void Stepper::takePooled(int64_t step, double rate) {
    const int64_t count = std::ssize(rowsOf(step));
    const Pair places = pooled_->shareOf(count);
    Executable* own = nullptr;
    if (places[0] < places[1]) {
        own = &filled(pooled_->ownPart(), step, rate, places);
        own->realInput(kShareInput).front() =
            static_cast<float>(places[1] - places[0]) / static_cast<float>(count);
        if (const std::span<float> shares = own->realInput(kClassSharesInput); !shares.empty())
            countClasses(data_.samples, rowsOf(step), shares);
        own->run();
    }
    Executable& update = pooled_->pool(own);
    fillStepInputs(update, step, seed_, rate);
    update.run();
}

int64_t Stepper::take(int64_t step, double rate) {
    if (pooled_) {
        takePooled(step, rate);
    } else {
        replay(training_, step, rate);
    }
    return step % stepsPerEpoch_ + 1 < stepsPerEpoch_
               ? batch_
               : data_.split.trainingSamples() - (stepsPerEpoch_ - 1) * batch_;
}

Score Stepper::validate() {
    const Rows& rows = data_.split.validation;
    if (!pooled_) return measure(*backend_, evaluation_, schema_, data_.samples, rows, batch_);
    const auto [first, end] = pooled_->batchesOf(std::ssize(rows), batch_);
    const Rows own(rows.begin() + first, rows.begin() + end);
    return pooled_->pool(measure(*backend_, evaluation_, schema_, data_.samples, own, batch_), schema_);
}

NamedArrays Stepper::weights() {
    NamedArrays weights;
    for (const auto& [name, spec] : training_.program().states) {
        if (spec.role != StateSpec::Role::Optimizer) weights[name] = backend_->read(name);
    }
    return weights;
}

Snapshot Stepper::snapshot() {
    Snapshot snapshot{weights(), {}, backend_->totals()};
    for (const auto& [name, spec] : training_.program().states) {
        if (spec.role == StateSpec::Role::Optimizer) snapshot.optimizer[name] = backend_->read(name);
    }
    return snapshot;
}

void Stepper::restore(const NamedArrays& weights, const NamedArrays& optimizer, const Totals& totals) {
    for (const auto& [name, spec] : training_.program().states) {
        const NamedArrays& arrays = spec.role == StateSpec::Role::Optimizer ? optimizer : weights;
        const auto found = arrays.find(name);
        if (found == arrays.end() || found->second.shape != spec.shape) {
            throw Error("the checkpoint has no tensor {} of shape {}. It is damaged.", inQuotes(name),
                        describe(spec.shape));
        }
        backend_->write(name, found->second);
    }
    backend_->setTotals(totals);
}

}  // namespace espalier
