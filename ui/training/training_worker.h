// Runs a Trainer on a thread of its own. It takes commands between steps and never waits for the window.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/train/trainer.h"

namespace espalier::ui {

enum class RunState { None, Running, Paused, Stopped, Finished, Failed };

/// The training score of the few steps that end at `epoch`, which has a fraction.
struct CurvePoint {
    double epoch;
    Score score;
};

struct RunStatus {
    RunState state = RunState::None;
    int64_t step = 0, totalSteps = 0, stepsPerEpoch = 1, bestEpoch = 0;
    double samplesPerSecond = 0, secondsLeft = 0;
    std::string failure;
    /// "cpu" or "cuda", once a step is taken.
    std::string device;
};

struct RunNews {
    RunStatus status;
    /// Those since the news was last taken.
    std::vector<CurvePoint> points;
    std::vector<EpochRecord> epochs;
    std::vector<std::string> notes;
};

class TrainingWorker {
public:
    enum class Command { Run, Pause, Stop };

    /// `makeTrainer` is called on the worker's thread, so that the backend is made there.
    explicit TrainingWorker(std::function<std::unique_ptr<Trainer>()> makeTrainer);
    /// Stops the run and waits until it is saved.
    ~TrainingWorker();

    void send(Command command);
    RunNews takeNews();

private:
    void train(Trainer& trainer);
    /// Waits while paused, and says whether to go on.
    bool mayStep(Trainer& trainer);
    void setState(RunState state, std::string failure = {});

    std::mutex mutex_;
    std::condition_variable commanded_;
    Command command_ = Command::Run;
    RunNews news_{{RunState::Running}};
    std::thread thread_;
};

}  // namespace espalier::ui
