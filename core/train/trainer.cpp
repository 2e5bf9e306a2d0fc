#include "core/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/data/files.h"

namespace espalier {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenCatchUps = 100ms;
constexpr auto kBetweenSavesOfEpochs = 2s;
constexpr auto kBetweenSavesInAnEpoch = 60s;

bool allFinite(const NamedArrays& arrays) {
    return std::ranges::all_of(arrays, [](const auto& entry) {
        return std::ranges::all_of(entry.second.values, [](float value) { return std::isfinite(value); });
    });
}

/// A run stays on the CPU, with its threads, to keep its bits. It goes back to a GPU if there is one.
Device resumedOn(const Device& last, Device given) {
    if (last.name == "cuda") return given;
    if (given.name == "auto") given.name = last.name;
    if (given.threads == 0) given.threads = last.threads;
    return given;
}

}  // namespace

Trainer::Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder, Device device)
    : project_(std::move(project)),
      dataset_(std::move(dataset)),
      device_(std::move(device)),
      stepper_(firstStepper()),
      folder_(RunFolder::create(folder)),
      good_{.model = {project_, schema()},
            .split = dataset_->binding.split,
            .fingerprint = dataset_->binding.fingerprint} {
    progress_.cautions = dataset_->summary.cautions();
    capture();
    flush();
}

Trainer::Trainer(RunFolder folder, Checkpoint last, Device device)
    : project_(last.model.project),
      dataset_(std::make_shared<Dataset>(datasetOf(last))),
      device_(resumedOn(last.progress.device, std::move(device))),
      stepper_(firstStepper()),
      folder_(std::move(folder)),
      good_(std::move(last)) {
    if (good_.progress.device.name == "cuda" && device_.name == "auto" && !device_.gpu->isInstalled())
        notes_.emplace_back("This run was on a GPU. There is none here, so it goes on with the CPU.");
    restoreLastGood();
    flush();
}

std::unique_ptr<Stepper> Trainer::firstStepper() {
    std::unique_ptr<Stepper> stepper;
    device_.withFallback([&](const Device& device) { stepper = stepperOn(device); },
                         [&](const std::string& note) { notes_.push_back(note); });
    return stepper;
}

std::unique_ptr<Stepper> Trainer::stepperOn(const Device& device) {
    device.verifyTraining(project_, dataset_->forTraining());
    auto stepper = std::make_unique<Stepper>(project_, dataset_->forTraining(), device.open());
    progress_.device = device;
    const std::string_view precision = project_.training.options().word("precision");
    if (device.name == "cpu" && precision != "f32")
        notes_.push_back(
            fmt::format("The CPU computes in f32. The precision {} applies on a GPU.", precision));
    return stepper;
}

void Trainer::restoreLastGood() {
    progress_.device = std::exchange(progress_, good_.progress).device;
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

void Trainer::advance() {
    const Clock::time_point start = Clock::now();
    surviving([&] { step(); });
    const double passed = std::chrono::duration<double>(Clock::now() - start).count();
    seconds_ += passed;
    progress_.seconds += passed;
}

void Trainer::step() {
    const Clock::time_point start = Clock::now();
    samples_ += stepper_->take(progress_.step);
    ++progress_.step;
    ++steps_;
    const bool endsEpoch = progress_.step % stepsPerEpoch() == 0;
    caughtUp_ = false;
    if (endsEpoch || !stepper_->backend().queuesSteps() || start - lastCatchUp_ > kBetweenCatchUps) catchUp();
    if (endsEpoch) endEpoch();
    if (finished() || start - lastSave_ > (endsEpoch ? kBetweenSavesOfEpochs : kBetweenSavesInAnEpoch)) {
        if (!endsEpoch) capture();
        flush();
    }
}

void Trainer::catchUp() {
    if (const int64_t refused = stepper_->backend().refusedSteps(); refused > 0) {
        progress_.step -= refused;
        giveUp("the loss or a gradient");
    }
    lastCatchUp_ = Clock::now();
    caughtUp_ = true;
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
        if (score.samples > 0 && (!std::isfinite(score.loss) || std::isinf(score.metric)))
            giveUp("the epoch's score");
    }
    for (const auto& [name, total] : totals) unreported_[name] += total;
    stepper_->backend().setTotals({});
    const bool best = improves(record);
    progress_.history.push_back(record);
    stepper_->react(progress_.losses());
    if (best) progress_.bestEpoch = record.epoch;
    capture();
    if (best) unsavedBest_ = good_;
}

bool Trainer::improves(const EpochRecord& record) const {
    if (progress_.bestEpoch == 0 || record.validation.samples == 0) return true;
    const Score& best = progress_.history[progress_.bestEpoch - 1].validation;
    const Score& now = record.validation;
    const std::string_view monitor = project_.training.options().word("monitor");
    if (monitor == "loss" || now.metric == best.metric) return now.loss < best.loss;
    return monitor == "accuracy" ? now.metric > best.metric : now.metric < best.metric;
}

void Trainer::capture() {
    catchUp();
    Snapshot now = stepper_->snapshot();
    if (!allFinite(now.weights) || !allFinite(now.optimizer)) giveUp("a weight");
    good_.model.weights = std::move(now.weights);
    good_.optimizer = std::move(now.optimizer);
    progress_.totals = std::move(now.totals);
    good_.progress = progress_;
}

void Trainer::flush() {
    folder_.save(good_, unsavedBest_ ? &*unsavedBest_ : nullptr);
    unsavedBest_.reset();
    lastSave_ = Clock::now();
}

void Trainer::save() {
    surviving([&] { capture(); });
    flush();
}

void Trainer::giveUp(std::string_view what) {
    flush();
    throw Diverged(
        "{} turned NaN or infinite at step {}, so training stopped. {} keeps the last good checkpoint, from "
        "step {}. Train again with a lower learning rate.",
        what, progress_.step + 1, named(folder()), good_.progress.step);
}

Score Trainer::takeRecentScore() {
    Totals recent;
    surviving([&] {
        recent = std::exchange(unreported_, stepper_->backend().totals());
        for (auto& [name, total] : unreported_) {
            recent[name] += total;
            total = -total;
        }
    });
    return scoreOf(recent, schema());
}

double Trainer::samplesPerSecond() const {
    return seconds_ > 0 ? static_cast<double>(samples_) / seconds_ : 0;
}

double Trainer::secondsLeft() const {
    return steps_ > 0
               ? seconds_ / static_cast<double>(steps_) * static_cast<double>(totalSteps() - progress_.step)
               : 0;
}

Score Trainer::bestScore() const {
    return progress_.bestEpoch == 0 ? Score() : progress_.history[progress_.bestEpoch - 1].validation;
}

}  // namespace espalier
