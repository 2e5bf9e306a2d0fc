// Keeps the last good state of a run, and saves it and the best one when that is due.
#pragma once

#include <chrono>

#include "core/train/run_folder.h"

namespace espalier {

/// Small networks end an epoch faster than a disk can take it, so checkpoints wait here.
class Checkpointer {
public:
    using Clock = std::chrono::steady_clock;

    Checkpointer(RunFolder folder, Checkpoint good) : folder_(std::move(folder)), good_(std::move(good)) {}

    const Path& folder() const { return folder_.path(); }
    const Checkpoint& good() const { return good_; }

    /// Makes this state the last good one.
    void keep(Snapshot snapshot, const Progress& progress);
    void keep(const Training& training) { good_.model.project.training = training; }
    /// The last good state is also the best.
    void markBest();
    /// If the best checkpoint is lost or damaged, the last takes its place. Returns a note if so.
    std::optional<std::string> checkBest();

    bool isDue(Clock::time_point now, bool endsEpoch) const;
    /// `start` is null unless a fork begins. Returns a note if the user must know of something.
    std::optional<std::string> save(const Checkpoint* start = nullptr);

    /// Calibrates the best checkpoint that is saved and makes it whole, unless that has been done.
    void calibrateBest(const Dataset& dataset, const Device& device);

private:
    RunFolder folder_;
    Checkpoint good_;
    /// The best state that is not yet saved is the last good one, or an earlier one, or there is none.
    bool goodIsUnsavedBest_ = false;
    std::optional<Checkpoint> unsavedBest_;
    Clock::time_point lastSave_ = Clock::now();
    bool bestHasThreshold_ = false;
    bool bestIsCalibrated_ = false;
    /// Those of the best checkpoint, which pass on to the next.
    std::optional<Costs> costs_;
};

}  // namespace espalier
