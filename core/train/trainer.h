// Carries a run from its first step, or from its last checkpoint, to its end.
// Its caller owns the loop, and so can pause, stop or report between any two steps.
#pragma once

#include <chrono>
#include <utility>

#include "core/model/precomputed.h"
#include "core/project/network/lowering.h"
#include "core/steps/stepper.h"
#include "core/train/checkpointer.h"
#include "core/train/curve.h"
#include "core/train/fork.h"
#include "core/train/nan_trace.h"
#include "core/train/run_folder.h"

namespace espalier {

/// The loss or the weights have turned NaN. The run's folder holds the last good checkpoint.
class Diverged : public Error {
public:
    Diverged(const std::string& message, std::string faulty)
        : Error("{}", message), layer(std::move(faulty)) {}

    /// The first that went wrong, as it is named once blocks are expanded. Empty if none can be blamed.
    std::string layer;
};

class Trainer {
public:
    using Clock = std::chrono::steady_clock;

    /// Begins a run in `folder`. Nothing is written unless the network is sound. With no `inheritance`, it
    /// starts as its project says. With one, it keeps a copy of those weights, and its project names that.
    /// `onProgress` is told how far the frozen layers have come, if they are run first.
    Trainer(Project project, std::shared_ptr<const Dataset> dataset, const Path& folder, Device device,
            const Inheritance& inheritance = {}, const OnProgress& onProgress = {});
    /// Goes on from `last`, on the device that it names unless `device` chooses another. Its data is read
    /// again unless it is given.
    Trainer(RunFolder folder, Checkpoint last, Device device,
            std::shared_ptr<const Dataset> dataset = nullptr, const OnProgress& onProgress = {});

    bool finished() const { return progress_.isFinished(project_.training, stepsPerEpoch()); }
    /// Takes one step; at the end of an epoch it validates, and it saves when that is due by `now`.
    void advance(Clock::time_point now = Clock::now());
    /// Saves the run as it stands. Call it before giving up a run that has not finished.
    void save();
    /// Of the best weights that are saved. A run that finishes does this by itself.
    void calibrate();
    /// From now on; 0 keeps what holds. It is recorded in the run's project, and may revive a finished run.
    void change(double learningRate, int64_t epochs);

    const Project& project() const { return project_; }
    const std::shared_ptr<const Dataset>& dataset() const { return dataset_; }
    const History<CurvePoint>& curve() const { return curve_.points(); }
    /// A copy of them as they are now.
    NamedArrays weights();
    const Progress& progress() const { return progress_; }
    const Schema& schema() const { return schema_; }
    const Path& folder() const { return checkpoints_.folder(); }
    int64_t stepsPerEpoch() const { return stepper_->stepsPerEpoch(); }
    int64_t totalSteps() const { return stepper_->totalSteps(progress_.step); }
    /// What the user should know about the device or the checkpoints, since the last call.
    std::vector<std::string> takeNotes() { return std::exchange(notes_, {}); }
    /// Why "auto" chose the device in use, as a sentence. Empty if it had no choice.
    const std::string& deviceReason() const { return deviceReason_; }
    double samplesPerSecond() const;
    double secondsLeft() const;

private:
    /// Only a new run may go to the faster device: one that is resumed keeps its bits.
    std::unique_ptr<Stepper> firstStepper(bool isNew, const NamedArrays& start, const OnProgress& onProgress);
    std::unique_ptr<Stepper> freshStepper(const Inheritance& inheritance, const OnProgress& onProgress);
    /// Less its frozen weights, which `frozen_` holds.
    Checkpoint withFrozenApart(Checkpoint checkpoint) const;
    std::unique_ptr<Stepper> stepperOn(const Device& device);
    void note(std::optional<std::string> text);
    void restoreLastGood();
    /// If the GPU fails in `work`, saves the last good state, and then goes on from it on the CPU or throws.
    template <class Work>
    void withCpuFallback(Work work);
    void step(Clock::time_point start);
    /// Waits for the device, and throws Diverged if it has met a NaN.
    void catchUp();

    void addPoint();
    void endEpoch();
    /// Makes the present state the last good one, or throws Diverged.
    void capture();
    void flush();
    [[noreturn]] void giveUp(const NanSource& source);

    Project project_;
    std::shared_ptr<const Dataset> dataset_;
    Schema schema_ = modelSchema(project_, dataset_->binding.schema);
    /// As it was asked for; the progress names the one in use.
    Device device_;
    std::vector<std::string> notes_;
    std::string deviceReason_;
    Progress progress_;
    std::shared_ptr<const FrozenWeights> frozen_;
    std::unique_ptr<const TrainingFeed> feed_;
    std::unique_ptr<Stepper> stepper_;
    Checkpointer checkpoints_;
    CurveLog curve_;
    Clock::time_point lastCatchUp_;

    // Of this sitting.
    int64_t steps_ = 0, samples_ = 0;
    double seconds_ = 0;
};

}  // namespace espalier
