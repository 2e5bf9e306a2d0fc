#include "ui/training/training_worker.h"

#include <algorithm>
#include <utility>

namespace espalier::ui {

TrainingWorker::TrainingWorker(std::function<std::unique_ptr<Trainer>()> makeTrainer)
    : thread_([this, makeTrainer = std::move(makeTrainer)] {
          try {
              std::unique_ptr<Trainer> trainer = makeTrainer();
              train(*trainer);
              const bool finished = trainer->finished();
              trainer.reset();  // Unlocks the folder before anyone hears that the run is over.
              setState(finished ? RunState::Finished : RunState::Stopped);
          } catch (const std::exception& error) {
              setState(RunState::Failed, error.what());
          }
      }) {}

TrainingWorker::~TrainingWorker() {
    send(Command::Stop);
    thread_.join();
}

void TrainingWorker::send(Command command) {
    const std::scoped_lock lock(mutex_);
    if (command_ != Command::Stop) command_ = command;
    commanded_.notify_one();
}

RunNews TrainingWorker::takeNews() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(news_, {news_.status});
}

void TrainingWorker::setState(RunState state, std::string failure) {
    const std::scoped_lock lock(mutex_);
    news_.status.state = state;
    news_.status.failure = std::move(failure);
}

bool TrainingWorker::mayStep(Trainer& trainer) {
    std::unique_lock lock(mutex_);
    if (command_ == Command::Pause) {
        lock.unlock();
        trainer.save();  // A pause may last until the machine is turned off.
        lock.lock();
        news_.status.state = RunState::Paused;
        commanded_.wait(lock, [this] { return command_ != Command::Pause; });
        news_.status.state = RunState::Running;
    }
    return command_ == Command::Run;
}

void TrainingWorker::train(Trainer& trainer) {
    // Few enough points to draw quickly, each of enough samples to mean something.
    constexpr int64_t kMostPoints = 2000;
    constexpr int64_t kSamplesInAPoint = 1024;
    const Progress& progress = trainer.progress();
    const int64_t perEpoch = trainer.stepsPerEpoch();
    const int64_t interval = std::max({int64_t{1}, trainer.totalSteps() / kMostPoints,
                                       std::min(perEpoch, kSamplesInAPoint / trainer.batchSize())});
    size_t epochsTold = progress.history.size();
    int64_t lastPoint = progress.step / interval;
    while (!trainer.finished()) {
        if (!mayStep(trainer)) {
            trainer.save();
            return;
        }
        trainer.advance();
        // Asking a GPU for its totals at each point would leave it idle.
        const bool pointIsDue =
            trainer.hasCaughtUp() && (progress.step / interval > lastPoint || trainer.finished());
        const Score recent = pointIsDue ? trainer.takeRecentScore() : Score();
        const std::scoped_lock lock(mutex_);
        news_.status = {RunState::Running,     progress.step,
                        trainer.totalSteps(),  perEpoch,
                        progress.bestEpoch,    trainer.samplesPerSecond(),
                        trainer.secondsLeft(), {},
                        progress.device.name};
        std::ranges::move(trainer.takeNotes(), std::back_inserter(news_.notes));
        if (progress.history.size() > epochsTold) news_.epochs.push_back(progress.history[epochsTold++]);
        if (recent.samples > 0) {
            lastPoint = progress.step / interval;
            news_.points.push_back(
                {static_cast<double>(progress.step) / static_cast<double>(perEpoch), recent});
        }
    }
}

}  // namespace espalier::ui
