#include "core/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/data/files.h"
#include "core/layers/wording.h"
#include "core/optim/schedules.h"

namespace espalier {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenCatchUps = 100ms;
constexpr auto kBetweenSavesOfEpochs = 2s;
constexpr auto kBetweenSavesInAnEpoch = 60s;

/// A run stays on the CPU, with its threads, to keep its bits. It goes back to a GPU if there is one.
Device resumedOn(const Device& last, Device given) {
    if (last.name == "cuda") return given;
    if (given.name == "auto") given.name = last.name;
    if (given.threads == 0) given.threads = last.threads;
    return given;
}

}  // namespace

Trainer::Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder, Device device,
                 const Inheritance& inheritance)
    : project_(std::move(project)),
      dataset_(std::move(dataset)),
      device_(std::move(device)),
      stepper_(inheritance.weights.empty() ? freshStepper(startOf(project_, *dataset_))
                                           : freshStepper(inheritance)),
      folder_(device_.writes() ? RunFolder::create(folder) : RunFolder::ofAnother(folder)),
      good_{.model = {project_, schema()},
            .split = dataset_->binding.split,
            .fingerprint = dataset_->binding.fingerprint,
            .roster = dataset_->binding.roster} {
    capture();
    std::optional<Checkpoint> start;
    if (inheritance.source) {
        start = *inheritance.source;
        start->model.weights = inheritance.weights;
        project_.training.startFrom = good_.model.project.training.startFrom =
            startingWeightsOf(std::filesystem::weakly_canonical(std::filesystem::absolute(folder)));
    }
    folder_.save(good_, nullptr, start ? &*start : nullptr);
    if (device_.writes()) curve_ = CurveLog(folder, schema(), {});
}

Trainer::Trainer(RunFolder folder, Checkpoint last, Device device, std::shared_ptr<const Dataset> dataset)
    : project_(last.model.project),
      dataset_(dataset ? std::move(dataset) : std::make_shared<Dataset>(unchangedDatasetOf(last))),
      device_(resumedOn(last.progress.device, std::move(device))),
      stepper_(firstStepper()),
      folder_(std::move(folder)),
      good_(std::move(last)) {
    if (good_.progress.device.name == "cuda" && device_.name == "auto" && !device_.gpu->isInstalled())
        notes_.emplace_back("This run was on a GPU. There is none here, so it goes on with the CPU.");
    if (std::ssize(good_.progress.history) != good_.progress.step / stepsPerEpoch())
        throw Error("the record of progress in {} contradicts itself. It is damaged.", named(folder_.path()));
    checkBest();
    if (device_.writes())
        curve_ = CurveLog(folder_.path(), schema(), readCurve(folder_.path(), good_.progress));
    progress_.history = good_.progress.history;
    restoreLastGood();
    flush();
}

std::unique_ptr<Stepper> Trainer::firstStepper() {
    std::unique_ptr<Stepper> stepper;
    device_.withFallback([&](const Device& device) { stepper = stepperOn(device); },
                         [&](const std::string& note) { notes_.push_back(note); });
    return stepper;
}

std::unique_ptr<Stepper> Trainer::freshStepper(const Inheritance& inheritance) {
    std::unique_ptr<Stepper> stepper = firstStepper();
    for (const auto& [name, value] : inheritance.weights) stepper->backend().write(name, value);
    progress_.cautions = cautionsOf(*dataset_, inheritance);
    progress_.origin = inheritance.origin;
    return stepper;
}

std::unique_ptr<Stepper> Trainer::stepperOn(const Device& device) {
    device.verifyTraining(project_, dataset_->forTraining());
    auto stepper = std::make_unique<Stepper>(project_, dataset_->forTraining(), device.open(), device.crew);
    progress_.device = device;
    const std::string_view precision = project_.training.options().word("precision");
    if (device.name == "cpu" && precision != "f32")
        notes_.push_back(
            fmt::format("The CPU computes in f32. The precision {} applies on a GPU.", precision));
    return stepper;
}

void Trainer::checkBest() {
    if (good_.progress.bestEpoch == 0) return;
    try {
        bestHasThreshold_ =
            loadCheckpoint(checkpointPath(folder(), Which::Best), Tensors::Skip).model.threshold.has_value();
    } catch (const Error&) {
        notes_.emplace_back("best.h5 was missing or damaged, so the last weights take its place.");
        good_.progress.bestEpoch = std::ssize(good_.progress.history);
        unsavedBest_ = good_;
    }
}

void Trainer::restoreLastGood() {
    Progress abandoned = std::exchange(progress_, good_.progress);
    progress_.device = abandoned.device;
    progress_.history = std::move(abandoned.history);
    progress_.history.resize(progress_.step / stepsPerEpoch());
    curve_.cutAfter(progress_.step);
    stepper_->restore(good_.model.weights, good_.optimizer, progress_.totals);
    stepper_->react(progress_.losses());
    unreported_.clear();
    for (const auto& [name, total] : progress_.totals) unreported_[name] = -total;
}

template <class Work>
void Trainer::surviving(Work work) {
    try {
        work();
    } catch (const DeviceError& error) {
        flush();
        if (device_.name != "auto") {
            throw DeviceError("{} {} keeps the last checkpoint, from step {}. It can be resumed on the CPU.",
                              error.what(), named(folder()), good_.progress.step);
        }
        notes_.push_back(
            fmt::format("Training goes on with the CPU from step {}: {}", good_.progress.step, error.what()));
        stepper_ = stepperOn(device_.cpu());
        restoreLastGood();
    }
}

void Trainer::advance(Clock::time_point now) {
    const Clock::time_point start = Clock::now();
    surviving([&] { step(now); });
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
    // The members of a crew must all notice a NaN at the same step.
    const bool runsAhead = stepper_->backend().queuesSteps() && device_.crew == nullptr;
    if (endsEpoch || !runsAhead || start - lastCatchUp_ > kBetweenCatchUps) {
        catchUp();
        if (pointIsDue()) addPoint();
    }
    if (endsEpoch) endEpoch();
    const bool isOver = endsEpoch && finished();
    if (isOver) addPoint();
    if (isOver || start - lastSave_ > (endsEpoch ? kBetweenSavesOfEpochs : kBetweenSavesInAnEpoch)) {
        if (!endsEpoch) capture();
        flush();
    }
}

void Trainer::catchUp() {
    if (const int64_t refused = stepper_->backend().refusedSteps(); refused > 0) {
        progress_.step -= refused;
        giveUp(traceNan(*stepper_, project_, progress_.step));
    }
    lastCatchUp_ = Clock::now();
}

/// Each point is of enough samples to mean something, and they thin out so that a long run has few.
bool Trainer::pointIsDue() const {
    constexpr int64_t kSamplesInAPoint = 1024, kPointsBeforeThinning = 2000;
    const int64_t interval = std::max({int64_t{1}, progress_.step / kPointsBeforeThinning,
                                       std::min(stepsPerEpoch(), kSamplesInAPoint / stepper_->batchSize())});
    return curve().empty() || progress_.step >= curve().back().step + interval;
}

void Trainer::addPoint() {
    Totals recent = std::exchange(unreported_, stepper_->backend().totals());
    for (auto& [name, total] : unreported_) {
        recent[name] += total;
        total = -total;
    }
    if (const Score score = scoreOf(recent, schema()); score.samples > 0)
        curve_.add({progress_.step, progress_.seconds, stepper_->learningRate(progress_.step - 1), score});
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
        giveUp(traceValidation(*stepper_, project_, dataset_->forTraining()));
    }
    for (const auto& [name, total] : totals) unreported_[name] += total;
    stepper_->backend().setTotals({});
    const bool best = progress_.bestEpoch == 0 || record.validation.samples == 0 ||
                      isBetter(record.validation, progress_.bestScore(), project_.training);
    progress_.history.push_back(record);
    if (scheduleDefinition(project_.training.schedule.type).reaction != nullptr)
        stepper_->react(progress_.losses());
    if (best) progress_.bestEpoch = record.epoch;
    capture();
    if (best) unsavedBest_ = good_;
}

void Trainer::capture() {
    catchUp();
    Snapshot now = stepper_->snapshot();
    for (const NamedArrays* arrays : {&now.weights, &now.optimizer}) {
        if (const NanSource source = findNan(*arrays, project_, schema()); !source.what.empty())
            giveUp(source);
    }
    good_.model.weights = std::move(now.weights);
    good_.optimizer = std::move(now.optimizer);
    progress_.totals = std::move(now.totals);
    std::vector<EpochRecord> history = std::exchange(progress_.history, {});
    good_.progress = progress_;
    progress_.history = std::move(history);
}

void Trainer::flush() {
    const auto addHistory = [&](Progress& then) {
        then.history.assign(progress_.history.begin(),
                            progress_.history.begin() + then.step / stepsPerEpoch());
    };
    addHistory(good_.progress);
    if (unsavedBest_) addHistory(unsavedBest_->progress);
    curve_.flush();
    folder_.save(good_, unsavedBest_ ? &*unsavedBest_ : nullptr);
    if (unsavedBest_ && std::exchange(bestHasThreshold_, false))
        notes_.emplace_back(
            "A later epoch is now the best. The threshold was for other weights, so choose it again.");
    unsavedBest_.reset();
    lastSave_ = Clock::now();
}

void Trainer::save() {
    surviving([&] {
        capture();
        addPoint();
    });
    flush();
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
    good_.model.project.training.changes = changes;
    save();
}

NamedArrays Trainer::weights() {
    NamedArrays now;
    surviving([&] { now = stepper_->weights(); });
    return now.empty() ? good_.model.weights : now;
}

void Trainer::giveUp(const NanSource& source) {
    flush();
    throw Diverged(fmt::format("{} turned NaN or infinite at step {}, so training stopped. {} keeps the last "
                               "good checkpoint, from "
                               "step {}. Train again with a lower learning rate.",
                               source.what, progress_.step + 1, named(folder()), good_.progress.step),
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
