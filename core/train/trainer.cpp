#include "core/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/model/device_choice.h"
#include "core/optim/schedules.h"
#include "core/project/network/frozen_prefix.h"

namespace espalier {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenCatchUps = 100ms;

/// A run stays on the CPU, with its threads, to keep its bits. It goes back to a GPU, with its methods, if
/// there is one.
Device resumedOn(const Device& last, Device given) {
    given.methods = last.methods;
    if (last.type == DeviceType::Cuda) return given;
    if (given.type == DeviceType::Auto) given.type = last.type;
    if (given.threads == 0) given.threads = last.threads;
    return given;
}

}  // namespace

Trainer::Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder, Device device,
                 const Inheritance& inheritance, const OnProgress& onProgress)
    : project_(std::move(project)),
      dataset_(std::move(dataset)),
      device_(std::move(device)),
      stepper_(inheritance.weights.empty() ? freshStepper(startOf(project_, *dataset_), onProgress)
                                           : freshStepper(inheritance, onProgress)),
      checkpoints_(
          device_.writes() ? RunFolder::create(folder, project_.data.path) : RunFolder::ofAnother(folder),
          {.model = {project_, schema()},
           .split = dataset_->binding.split,
           .fingerprint = dataset_->binding.fingerprint,
           .roster = dataset_->binding.roster,
           .frozen = frozen_}),
      curve_(device_.writes() ? folder : Path(), schema(), {}) {
    capture();
    std::optional<Checkpoint> start;
    if (inheritance.source) {
        start = *inheritance.source;
        start->model.weights = inheritance.weights;
        project_.training.startFrom =
            startingWeightsOf(std::filesystem::weakly_canonical(std::filesystem::absolute(folder)));
        checkpoints_.keep(project_.training);
    }
    checkpoints_.save(start ? &*start : nullptr);
}

Trainer::Trainer(RunFolder folder, Checkpoint last, Device device, std::shared_ptr<const Dataset> dataset,
                 const OnProgress& onProgress)
    : project_(last.model.project),
      dataset_(dataset ? std::move(dataset) : std::make_shared<Dataset>(unchangedDatasetOf(last))),
      device_(resumedOn(last.progress.device, std::move(device))),
      stepper_(firstStepper(false, last.model.weights, onProgress)),
      checkpoints_(std::move(folder), withFrozenApart(std::move(last))),
      curve_(device_.writes() ? checkpoints_.folder() : Path(), schema(),
             readCurve(checkpoints_.folder(), checkpoints_.good().progress)) {
    if (checkpoints_.good().progress.device.type == DeviceType::Cuda && device_.type == DeviceType::Auto &&
        !device_.gpu->isInstalled())
        notes_.emplace_back("This run was on a GPU. There is none here, so it goes on with the CPU.");
    if (std::ssize(checkpoints_.good().progress.history) !=
        checkpoints_.good().progress.step / stepsPerEpoch())
        throw Error("the record of progress in {} contradicts itself. It is damaged.",
                    named(checkpoints_.folder()));
    note(checkpoints_.checkBest());
    restoreLastGood();
    flush();
    // It may have been killed just before this.
    if (finished()) calibrate();
}

Checkpoint Trainer::withFrozenApart(Checkpoint checkpoint) const {
    for (const auto& [name, array] : frozen_->arrays()) {
        if (checkpoint.model.weights.erase(name) == 0)
            throw Error("the checkpoint has no tensor {}. It is damaged.", inQuotes(name));
    }
    checkpoint.frozen = frozen_;
    return checkpoint;
}

std::unique_ptr<Stepper> Trainer::firstStepper(bool isNew, const NamedArrays& start,
                                               const OnProgress& onProgress) {
    frozen_ = std::make_shared<const FrozenWeights>(frozenWeightsOf(project_, schema_, start));
    std::unique_ptr<Stepper> stepper;
    const auto begin = [&](const Device& device) {
        DeviceChoice choice{device};
        if (isNew && device_.type == DeviceType::Auto && device.type == DeviceType::Cuda) {
            choice = fasterDevice(device, project_, dataset_->forTraining());
        } else {
            device.verifyTraining(project_, dataset_->forTraining());
        }
        feed_ = std::make_unique<const TrainingFeed>(project_, dataset_->forTraining(), frozen_->arrays(),
                                                     choice.device, onProgress);
        if (!feed_->data().schema.precomputed.empty()) choice.device.verifyTraining(project_, feed_->data());
        stepper = stepperOn(choice.device);
        deviceReason_ = choice.reason;
    };
    device_.withFallback(begin, [&](const std::string& note) { notes_.push_back(note); });
    return stepper;
}

std::unique_ptr<Stepper> Trainer::freshStepper(const Inheritance& inheritance, const OnProgress& onProgress) {
    std::unique_ptr<Stepper> stepper = firstStepper(true, inheritance.weights, onProgress);
    stepper->startFrom(inheritance.weights);
    progress_.cautions = cautionsOf(*dataset_, inheritance);
    progress_.inheritedCaution = inheritance.caution;
    progress_.origin = inheritance.origin;
    return stepper;
}

std::unique_ptr<Stepper> Trainer::stepperOn(const Device& device) {
    auto stepper = std::make_unique<Stepper>(project_, feed_->data(), device.open(), device.communicator);
    stepper->startFrom(frozen_->arrays());
    progress_.device = device;
    progress_.device.methods = stepper->backend().methods();
    if (device.type == DeviceType::Cuda && !std::ranges::includes(progress_.device.methods, device.methods))
        notes_.emplace_back("This GPU or its cuDNN does some convolutions in another way than the run did so "
                            "far. Results will differ in their last digits from those of an unbroken run.");
    const Precision precision = project_.training.precision();
    if (device.type == DeviceType::Cpu && precision != Precision::F32)
        notes_.push_back(
            fmt::format("The CPU computes in f32. The precision {} applies on a GPU.", nameOf(precision)));
    return stepper;
}

void Trainer::note(std::optional<std::string> text) {
    if (text) notes_.push_back(std::move(*text));
}

void Trainer::restoreLastGood() {
    const Checkpoint& good = checkpoints_.good();
    const Device inUse = progress_.device;
    progress_ = good.progress;
    progress_.device = inUse;
    curve_.rewindTo(progress_);
    stepper_->restore(good.model.weights, good.optimizer, progress_.totals);
    stepper_->react(progress_.losses());
}

template <class Work>
void Trainer::withCpuFallback(Work work) {
    try {
        work();
    } catch (const DeviceError& error) {
        flush();
        if (device_.type != DeviceType::Auto) {
            throw DeviceError("{} {} keeps the last checkpoint, from step {}. It can be resumed on the CPU.",
                              error.what(), named(folder()), checkpoints_.good().progress.step);
        }
        notes_.push_back(fmt::format("Training goes on with the CPU from step {}: {}",
                                     checkpoints_.good().progress.step, error.what()));
        stepper_ = stepperOn(device_.cpu());
        deviceReason_.clear();
        restoreLastGood();
    }
}

void Trainer::advance(Clock::time_point now) {
    const Clock::time_point start = Clock::now();
    withCpuFallback([&] { step(now); });
    const double passed = std::chrono::duration<double>(Clock::now() - start).count();
    seconds_ += passed;
    progress_.seconds += passed;
}

void Trainer::step(Clock::time_point start) {
    samples_ += stepper_->take(progress_.step);
    ++progress_.step;
    ++steps_;
    const bool endsEpoch = progress_.step % stepsPerEpoch() == 0;
    // Asking a GPU for its totals at each step would leave it idle.
    // The ranks must all notice a NaN at the same step.
    const bool runsAhead = stepper_->backend().queuesSteps() && device_.communicator == nullptr;
    if (endsEpoch || !runsAhead || start - lastCatchUp_ > kBetweenCatchUps) {
        catchUp();
        if (curve_.isDue(progress_.step, stepsPerEpoch(), stepper_->batchSize())) addPoint();
    }
    if (endsEpoch) endEpoch();
    const bool isOver = endsEpoch && finished();
    if (isOver) addPoint();
    if (isOver || checkpoints_.isDue(start, endsEpoch)) {
        if (!endsEpoch) capture();
        flush();
    }
    if (isOver) calibrate();
}

void Trainer::catchUp() {
    if (const int64_t refused = stepper_->backend().refusedSteps(); refused > 0) {
        progress_.step -= refused;
        giveUp(traceNan(*stepper_, project_, progress_.step));
    }
    lastCatchUp_ = Clock::now();
}

void Trainer::addPoint() {
    if (progress_.step == 0) return;
    curve_.add({progress_.step, progress_.seconds, stepper_->learningRate(progress_.step - 1)},
               stepper_->backend().totals(), schema());
}

void Trainer::endEpoch() {
    const Totals totals = stepper_->backend().totals();
    const EpochRecord record{progress_.step / stepsPerEpoch(),
                             progress_.step,
                             progress_.seconds,
                             stepper_->learningRate(progress_.step - 1),
                             scoreOf(totals, schema()),
                             stepper_->validate()};
    for (const Score& score : {record.training, record.validation}) {
        if (score.samples == 0 || (std::isfinite(score.loss) && !std::isinf(score.metric))) continue;
        giveUp(traceValidation(*stepper_, project_, feed_->data()));
    }
    curve_.carryOver(totals);
    stepper_->backend().setTotals({});
    const Settings options = project_.training.options();
    const bool isSettling = static_cast<double>(progress_.bestEpoch) <
                            options.number("settling") * static_cast<double>(options.integer("epochs"));
    const bool best = progress_.bestEpoch == 0 || isSettling || record.validation.samples == 0 ||
                      isBetter(record.validation, progress_.bestScore(), project_.training);
    progress_.history.append(record);
    if (scheduleDefinition(project_.training.schedule.type).reaction != nullptr)
        stepper_->react(progress_.losses());
    if (best) progress_.bestEpoch = record.epoch;
    capture();
    if (best) checkpoints_.markBest();
}

void Trainer::capture() {
    catchUp();
    Snapshot now = stepper_->snapshot();
    for (const NamedArrays* arrays : {&now.weights, &now.optimizer}) {
        if (const NanSource source = findNan(*arrays, project_, schema()); !source.what.empty())
            giveUp(source);
    }
    progress_.device.methods = stepper_->backend().methods();
    checkpoints_.keep(std::move(now), progress_);
}

void Trainer::flush() {
    curve_.flush();
    note(checkpoints_.save());
}

void Trainer::save() {
    withCpuFallback([&] {
        capture();
        addPoint();
    });
    flush();
}

void Trainer::calibrate() {
    Device alone = progress_.device;
    alone.communicator = nullptr;
    // If a GPU fails now, the CPU is to take over.
    if (alone.type == DeviceType::Cuda) alone.type = DeviceType::Auto;
    checkpoints_.calibrateBest(*dataset_, alone);
}

void Trainer::change(double learningRate, int64_t epochs) {
    if (learningRate != 0) findSetting(trainingSettings(), "learning_rate")->checked(learningRate);
    if (epochs != 0) findSetting(trainingSettings(), "epochs")->checked(epochs);
    if (epochs != 0 && epochs * stepsPerEpoch() <= progress_.step)
        throw Error("this run has done {} already. Ask for more than that.",
                    counted(progress_.step / stepsPerEpoch(), "epoch"));
    if (epochs == 0 && finished()) throw Error("this run has finished, so a new rate needs more epochs too.");
    std::vector<MidRunChange>& changes = project_.training.changes;
    changes.insert(std::ranges::upper_bound(changes, progress_.step, {}, &MidRunChange::step),
                   {progress_.step, learningRate, epochs});
    checkpoints_.keep(project_.training);
    save();
}

NamedArrays Trainer::weights() {
    NamedArrays now;
    withCpuFallback([&] { now = stepper_->weights(); });
    if (now.empty()) now = checkpoints_.good().model.weights;
    now.insert(frozen_->arrays().begin(), frozen_->arrays().end());
    return now;
}

void Trainer::giveUp(const NanSource& source) {
    flush();
    throw Diverged(
        fmt::format("{} turned NaN or infinite at step {}, so training stopped. {} keeps the last "
                    "good checkpoint, from "
                    "step {}. Train again with a lower learning rate.",
                    source.what, progress_.step + 1, named(folder()), checkpoints_.good().progress.step),
        source.layer);
}

double Trainer::samplesPerSecond() const {
    return seconds_ > 0 ? static_cast<double>(samples_) / seconds_ : 0;
}

double Trainer::secondsLeft() const {
    return steps_ > 0
               ? seconds_ / static_cast<double>(steps_) * static_cast<double>(totalSteps() - progress_.step)
               : 0;
}

}  // namespace espalier
