// Runs a Trainer on a thread of its own. It takes commands between steps and never waits for the window.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "core/train/trainer.h"

namespace espalier::ui {

/// A run is Followed while another program trains it.
enum class RunState { None, Running, Paused, Stopped, Finished, Failed, Followed };

struct RunStatus {
    RunState state = RunState::None;
    int64_t step = 0, totalSteps = 0, stepsPerEpoch = 1, bestEpoch = 0;
    double samplesPerSecond = 0, secondsLeft = 0;
    /// Auto until a step is taken.
    DeviceType device = DeviceType::Auto;
    /// Why it was chosen, if there was a choice.
    std::string deviceReason;
    std::string failure;
    /// If it failed by a NaN: the layer that went wrong first, which may be empty.
    std::optional<std::string> divergedIn;
    /// Before the first step: the share of the samples that the frozen layers have been run on.
    std::optional<double> precomputed;
};

/// How a run stands, whether it trains here or is read from its folder.
struct RunEvent {
    RunStatus status;
    std::vector<MidRunChange> changes;
    History<CurvePoint> curve;
    History<EpochRecord> epochs;
    /// Those since the last event was taken.
    Names notes;
};

/// A run's weights after some step, with its data.
struct ModelSnapshot {
    Model model;
    int64_t step = 0;
    std::shared_ptr<const Dataset> dataset;
};

class TrainingWorker {
public:
    /// Step takes one, and then pauses.
    enum class Command { Run, Step, Pause, Stop };
    using MakeTrainer = std::function<std::unique_ptr<Trainer>(const OnProgress&)>;

    /// `makeTrainer` is called on the worker's thread, so that the backend is made there.
    TrainingWorker(MakeTrainer makeTrainer, Command first, double pace = 0);
    /// Stops the run and waits until it is saved.
    ~TrainingWorker();

    void send(Command command);
    /// In steps a second; 0 for no limit.
    void setPace(double pace);
    /// Its step is left to the trainer.
    void change(const MidRunChange& change);
    /// It gives nothing if the run ends first.
    std::future<std::optional<ModelSnapshot>> askForSnapshot();
    RunEvent takeEvent();

private:
    void work(const MakeTrainer& makeTrainer);
    void train(Trainer& trainer);
    /// Makes the changes and hands out the weights that have been asked for.
    void serve(Trainer& trainer);
    void publish(Trainer& trainer, RunState state);

    std::mutex mutex_;
    std::condition_variable commanded_;
    Command command_;
    double pace_ = 0;
    std::vector<MidRunChange> changes_;
    std::vector<std::promise<std::optional<ModelSnapshot>>> askers_;
    RunEvent latest_{{RunState::Running}};
    bool isOver_ = false;

    std::thread thread_;
};

}  // namespace espalier::ui
