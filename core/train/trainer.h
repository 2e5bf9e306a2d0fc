// Carries a run from its first step, or from its last checkpoint, to its end.
// Its caller owns the loop, and so can pause, stop or report between any two steps.
#pragma once

#include <chrono>
#include <utility>

#include "core/steps/stepper.h"
#include "core/train/run_folder.h"

namespace espalier {

/// The loss or the weights have turned NaN. The run's folder holds the last good checkpoint.
class Diverged : public Error {
public:
    using Error::Error;
};

class Trainer {
public:
    /// Begins a run in `folder`. Nothing is written unless the network is sound.
    Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder, Device device);
    /// Goes on from `last`, on the device that it names unless `device` chooses another.
    Trainer(RunFolder folder, Checkpoint last, Device device);

    bool finished() const {
        return progress_.step >= stepper_->totalSteps() || progress_.outOfPatience(project_.training);
    }
    /// Takes one step; at the end of an epoch it validates, and it saves when that is due.
    void advance();
    /// Saves the run as it stands. Call it before giving up a run that has not finished.
    void save();

    const Progress& progress() const { return progress_; }
    const Schema& schema() const { return stepper_->schema(); }
    const Path& folder() const { return folder_.path(); }
    int64_t batchSize() const { return stepper_->batchSize(); }
    int64_t stepsPerEpoch() const { return stepper_->stepsPerEpoch(); }
    int64_t totalSteps() const { return stepper_->totalSteps(); }
    /// What the user should know about the device, since the last call.
    std::vector<std::string> takeNotes() { return std::exchange(notes_, {}); }
    /// Whether takeRecentScore() can answer without making the device wait.
    bool hasCaughtUp() const { return caughtUp_; }
    /// The training score of the steps since the last call.
    Score takeRecentScore();
    double samplesPerSecond() const;
    double secondsLeft() const;
    /// The validation score of the weights that prediction and export use by default.
    Score bestScore() const;

private:
    using Clock = std::chrono::steady_clock;

    std::unique_ptr<Stepper> firstStepper();
    std::unique_ptr<Stepper> stepperOn(const Device& device);
    void restoreLastGood();
    /// If the GPU fails in `work`, saves the last good state, and then goes on from it on the CPU or throws.
    template <class Work>
    void surviving(Work work);
    void step();
    /// Waits for the device, and throws Diverged if it has met a NaN.
    void catchUp();
    void endEpoch();
    bool improves(const EpochRecord& record) const;
    /// Makes the present state the last good one, or throws Diverged.
    void capture();
    void flush();
    [[noreturn]] void giveUp(std::string_view what);

    Project project_;
    std::shared_ptr<const Dataset> dataset_;
    /// As it was asked for; the progress names the one in use.
    Device device_;
    std::vector<std::string> notes_;
    Progress progress_;
    std::unique_ptr<Stepper> stepper_;
    RunFolder folder_;

    // Small networks end an epoch faster than a disk can take it, so checkpoints wait here.
    Checkpoint good_;
    std::optional<Checkpoint> unsavedBest_;
    Clock::time_point lastSave_ = Clock::now();

    Clock::time_point lastCatchUp_;
    bool caughtUp_ = true;

    // Of this sitting.
    int64_t steps_ = 0, samples_ = 0;
    double seconds_ = 0;
    /// Added to the backend's totals, it gives those since the last takeRecentScore().
    Totals unreported_;
};

}  // namespace espalier
