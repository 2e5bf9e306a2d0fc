#include "core/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/data/files.h"

namespace espalier {
namespace {

using namespace std::chrono_literals;

constexpr auto kBetweenSavesOfEpochs = 2s;
constexpr auto kBetweenSavesInAnEpoch = 60s;

bool allFinite(const NamedArrays& arrays) {
    return std::ranges::all_of(arrays, [](const auto& entry) {
        return std::ranges::all_of(entry.second.values, [](float value) { return std::isfinite(value); });
    });
}

Progress resumedOn(Progress progress, const Device& device) {
    if (device.name != "auto") progress.device.name = device.name;
    if (device.threads > 0) progress.device.threads = device.threads;
    progress.device = progress.device.resolved();
    return progress;
}

}  // namespace

Trainer::Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder,
                 const Device& device)
    : project_(std::move(project)),
      dataset_(std::move(dataset)),
      progress_{.device = device.resolved()},
      stepper_(project_, *dataset_, progress_.device),
      folder_(RunFolder::create(folder)),
      good_{.model = {project_, schema()},
            .split = dataset_->binding.split,
            .fingerprint = dataset_->binding.fingerprint} {
    save();
}

Trainer::Trainer(RunFolder folder, Checkpoint last, const Device& device)
    : project_(last.model.project),
      dataset_(std::make_shared<Dataset>(datasetOf(last))),
      progress_(resumedOn(last.progress, device)),
      stepper_(project_, *dataset_, progress_.device),
      folder_(std::move(folder)),
      good_(std::move(last)) {
    stepper_.restore(good_);
    for (const auto& [name, total] : good_.progress.totals) unreported_[name] = -total;
    flush();
}

void Trainer::advance() {
    const Clock::time_point start = Clock::now();
    samples_ += stepper_.take(progress_.step);
    if (stepper_.backend().halted()) giveUp("the loss or a gradient");
    ++progress_.step;
    ++steps_;
    const bool endsEpoch = progress_.step % stepsPerEpoch() == 0;
    if (endsEpoch) endEpoch();
    if (finished() || start - lastSave_ > (endsEpoch ? kBetweenSavesOfEpochs : kBetweenSavesInAnEpoch)) {
        if (!endsEpoch) capture();
        flush();
    }
    const double passed = std::chrono::duration<double>(Clock::now() - start).count();
    seconds_ += passed;
    progress_.seconds += passed;
}

void Trainer::endEpoch() {
    const Totals totals = stepper_.backend().totals();
    const EpochRecord record{progress_.step / stepsPerEpoch(),
                             progress_.step,
                             progress_.seconds,
                             stepper_.learningRate(progress_.step - 1),
                             scoreOf(totals, schema()),
                             stepper_.validate()};
    for (const Score& score : {record.training, record.validation}) {
        if (score.samples > 0 && (!std::isfinite(score.loss) || std::isinf(score.metric)))
            giveUp("the epoch's score");
    }
    for (const auto& [name, total] : totals) unreported_[name] += total;
    stepper_.backend().setTotals({});
    const bool best = improves(record);
    progress_.history.push_back(record);
    stepper_.react(progress_.history);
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
    Checkpoint now;
    stepper_.capture(now);
    if (!allFinite(now.model.weights) || !allFinite(now.optimizer)) giveUp("a weight");
    good_.model.weights = std::move(now.model.weights);
    good_.optimizer = std::move(now.optimizer);
    progress_.totals = std::move(now.progress.totals);
    good_.progress = progress_;
}

void Trainer::flush() {
    folder_.save(good_, unsavedBest_ ? &*unsavedBest_ : nullptr);
    unsavedBest_.reset();
    lastSave_ = Clock::now();
}

void Trainer::save() {
    capture();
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
    Totals recent = std::exchange(unreported_, stepper_.backend().totals());
    for (auto& [name, total] : unreported_) {
        recent[name] += total;
        total = -total;
    }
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
