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
    /// "cpu" or "cuda", once a step is taken.
    std::string device;
    std::string failure;
    /// If it failed by a NaN: the layer that went wrong first, which may be empty.
    std::optional<std::string> divergedIn;
};

struct RunNews {
    RunStatus status;
    std::vector<MidRunChange> changes;
    /// Those since the news was last taken. They replace any from their first step on.
    std::vector<CurvePoint> points;
    std::vector<EpochRecord> epochs;
    std::vector<std::string> notes;
};

/// A run's weights after some step, with its data.
struct Moment {
    Model model;
    int64_t step = 0;
    std::shared_ptr<const Dataset> dataset;
};

class TrainingWorker {
public:
    /// Step takes one, and then pauses.
    enum class Command { Run, Step, Pause, Stop };
    using MakeTrainer = std::function<std::unique_ptr<Trainer>()>;

    /// `makeTrainer` is called on the worker's thread, so that the backend is made there.
    TrainingWorker(MakeTrainer makeTrainer, Command first);
    /// Stops the run and waits until it is saved.
    ~TrainingWorker();

    void send(Command command);
    /// Its step is left to the trainer.
    void change(const MidRunChange& change);
    /// It gives nothing if the run ends first.
    std::future<std::optional<Moment>> askForMoment();
    RunNews takeNews();

private:
    void work(const MakeTrainer& makeTrainer);
    void train(Trainer& trainer);
    /// Makes the changes and hands out the weights that have been asked for.
    void serve(Trainer& trainer);
    void publish(Trainer& trainer, RunState state);

    std::mutex mutex_;
    std::condition_variable commanded_;
    Command command_;
    std::vector<MidRunChange> changes_;
    std::vector<std::promise<std::optional<Moment>>> askers_;
    RunNews news_{{RunState::Running}};
    bool isOver_ = false;
    size_t pointsTold_ = 0, epochsTold_ = 0;
    std::thread thread_;
};

}  // namespace espalier::ui
