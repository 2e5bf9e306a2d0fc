#include "core/train/checkpointer.h"

#include <utility>

#include "core/analysis/calibrating.h"

namespace espalier {

void Checkpointer::keep(Snapshot snapshot, const Progress& progress) {
    NamedArrays weights = std::exchange(good_.model.weights, {}),
                optimizer = std::exchange(good_.optimizer, {});
    if (std::exchange(goodIsUnsavedBest_, false)) {
        unsavedBest_ = good_;
        unsavedBest_->model.weights = std::move(weights);
        unsavedBest_->optimizer = std::move(optimizer);
    }
    good_.model.weights = std::move(snapshot.weights);
    good_.optimizer = std::move(snapshot.optimizer);
    good_.progress = progress;
    good_.progress.totals = std::move(snapshot.totals);
}

void Checkpointer::markBest() {
    goodIsUnsavedBest_ = true;
    unsavedBest_.reset();
}

std::optional<std::string> Checkpointer::checkBest() {
    if (good_.progress.bestEpoch == 0) return {};
    try {
        const Model best = loadCheckpoint(checkpointPath(folder(), Which::Best), Tensors::Skip).model;
        costs_ = best.costs;
        bestHasThreshold_ = best.threshold && !costs_;
        return {};
    } catch (const Error&) {
        good_.progress.bestEpoch = std::ssize(good_.progress.history);
        markBest();
        return "best.h5 was missing or damaged, so the last weights take its place.";
    }
}

void Checkpointer::calibrateBest(const Dataset& dataset, const Device& device) {
    const bool lacksFrozen = !good_.frozen->stamp().empty();
    if (good_.progress.bestEpoch == 0 ||
        (!costs_ && !lacksFrozen && !needsCalibration(good_.model, good_.split)) || bestIsCalibrated_)
        return;
    folder_.amendBest([&](Model& model) { calibrate(model, dataset, device); });
    bestIsCalibrated_ = true;
}

bool Checkpointer::isDue(Clock::time_point now, bool endsEpoch) const {
    using namespace std::chrono_literals;
    return now - lastSave_ > (endsEpoch ? 2s : 60s);
}

std::optional<std::string> Checkpointer::save(const Checkpoint* start) {
    if (costs_ && std::exchange(goodIsUnsavedBest_, false)) unsavedBest_ = good_;
    if (costs_ && unsavedBest_) {
        // Until it is calibrated.
        unsavedBest_->model.threshold = costs_->breakEven();
        unsavedBest_->model.costs = costs_;
    }
    const Checkpoint* best = goodIsUnsavedBest_ ? &good_ : unsavedBest_ ? &*unsavedBest_ : nullptr;
    folder_.save(good_, best, start);
    if (best != nullptr) bestIsCalibrated_ = false;
    goodIsUnsavedBest_ = false;
    const bool losesThreshold = best != nullptr && std::exchange(bestHasThreshold_, false);
    unsavedBest_.reset();
    lastSave_ = Clock::now();
    if (!losesThreshold) return {};
    return "A later epoch is now the best. The threshold was for other weights, so choose it again.";
}

}  // namespace espalier
