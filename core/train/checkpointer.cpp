#include "core/train/checkpointer.h"

#include <utility>

namespace espalier {

void Checkpointer::keep(Snapshot snapshot, const Progress& progress) {
    good_.model.weights = std::move(snapshot.weights);
    good_.optimizer = std::move(snapshot.optimizer);
    good_.progress = progress;
    good_.progress.totals = std::move(snapshot.totals);
}

std::optional<std::string> Checkpointer::checkBest() {
    if (good_.progress.bestEpoch == 0) return {};
    try {
        bestHasThreshold_ =
            loadCheckpoint(checkpointPath(folder(), Which::Best), Tensors::Skip).model.threshold.has_value();
        return {};
    } catch (const Error&) {
        good_.progress.bestEpoch = std::ssize(good_.progress.history);
        markBest();
        return "best.h5 was missing or damaged, so the last weights take its place.";
    }
}

bool Checkpointer::isDue(Clock::time_point now, bool endsEpoch) const {
    using namespace std::chrono_literals;
    return now - lastSave_ > (endsEpoch ? 2s : 60s);
}

std::optional<std::string> Checkpointer::save(const Checkpoint* start) {
    folder_.save(good_, unsavedBest_ ? &*unsavedBest_ : nullptr, start);
    const bool losesThreshold = unsavedBest_ && std::exchange(bestHasThreshold_, false);
    unsavedBest_.reset();
    lastSave_ = Clock::now();
    if (!losesThreshold) return {};
    return "A later epoch is now the best. The threshold was for other weights, so choose it again.";
}

}  // namespace espalier
