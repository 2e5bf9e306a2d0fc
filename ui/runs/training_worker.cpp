#include "ui/runs/training_worker.h"

#include <algorithm>
#include <utility>

namespace espalier::ui {

TrainingWorker::TrainingWorker(MakeTrainer makeTrainer, Command first, double pace)
    : command_(first),
      pace_(pace),
      thread_([this, makeTrainer = std::move(makeTrainer)] { work(makeTrainer); }) {}

TrainingWorker::~TrainingWorker() {
    send(Command::Stop);
    thread_.join();
}

void TrainingWorker::send(Command command) {
    const std::scoped_lock lock(mutex_);
    if (command_ != Command::Stop) command_ = command;
    commanded_.notify_one();
}

void TrainingWorker::setPace(double pace) {
    const std::scoped_lock lock(mutex_);
    pace_ = pace;
    commanded_.notify_one();
}

void TrainingWorker::change(const MidRunChange& change) {
    const std::scoped_lock lock(mutex_);
    changes_.push_back(change);
    commanded_.notify_one();
}

std::future<std::optional<ModelSnapshot>> TrainingWorker::askForSnapshot() {
    const std::scoped_lock lock(mutex_);
    std::promise<std::optional<ModelSnapshot>> promise;
    std::future<std::optional<ModelSnapshot>> future = promise.get_future();
    if (isOver_) {
        promise.set_value({});
    } else {
        askers_.push_back(std::move(promise));
    }
    commanded_.notify_one();
    return future;
}

RunEvent TrainingWorker::takeEvent() {
    const std::scoped_lock lock(mutex_);
    RunEvent event = latest_;
    latest_.notes.clear();
    return event;
}

void TrainingWorker::work(const MakeTrainer& makeTrainer) {
    RunStatus end{RunState::Failed};
    try {
        // It goes, and unlocks the folder, before anyone hears that the run is over.
        const std::unique_ptr<Trainer> trainer = makeTrainer([this](double share) {
            const std::scoped_lock lock(mutex_);
            if (command_ == Command::Stop)
                throw Error(
                    "it was stopped before its first step. What the frozen layers have worked out is kept.");
            latest_.status.precomputed = share;
        });
        train(*trainer);
        end.state = trainer->finished() ? RunState::Finished : RunState::Stopped;
    } catch (const Diverged& error) {
        end.failure = error.what();
        end.divergedIn = error.layer;
    } catch (const std::exception& error) {
        end.failure = error.what();
    }
    const std::scoped_lock lock(mutex_);
    latest_.status.state = end.state;
    latest_.status.failure = end.failure;
    latest_.status.divergedIn = end.divergedIn;
    isOver_ = true;
    for (auto& asker : askers_) asker.set_value({});
}

void TrainingWorker::train(Trainer& trainer) {
    using Clock = std::chrono::steady_clock;
    bool isSaved = true;
    Clock::time_point lastStep;
    for (serve(trainer); !trainer.finished(); serve(trainer)) {
        std::unique_lock lock(mutex_);
        const Command command = command_;
        if (command == Command::Run && pace_ > 0) {
            const Clock::time_point now = Clock::now(),
                                    due = lastStep + std::chrono::microseconds(std::llround(1e6 / pace_));
            if (now < due) {
                commanded_.wait_until(lock, due);
                continue;
            }
            lastStep = std::max(due, now - std::chrono::milliseconds(5));
        }
        if (command == Command::Step) command_ = Command::Pause;
        lock.unlock();
        if (command == Command::Run || command == Command::Step) {
            trainer.advance();
            isSaved = false;
            publish(trainer, RunState::Running);
            continue;
        }
        if (!std::exchange(isSaved, true))
            trainer.save();  // A pause may last until the machine is turned off.
        if (command == Command::Stop) {
            trainer.calibrate();
            break;
        }
        publish(trainer, RunState::Paused);
        lock.lock();
        commanded_.wait(
            lock, [this] { return command_ != Command::Pause || !changes_.empty() || !askers_.empty(); });
    }
    publish(trainer, RunState::Running);
}

void TrainingWorker::serve(Trainer& trainer) {
    std::unique_lock lock(mutex_);
    const std::vector<MidRunChange> changes = std::exchange(changes_, {});
    const bool isAsked = !askers_.empty();
    lock.unlock();
    for (const MidRunChange& change : changes) {
        if (change.epochs > 0 || !trainer.finished()) trainer.change(change.learningRate, change.epochs);
    }
    if (!isAsked) return;
    ModelSnapshot snapshot{
        {trainer.project(), trainer.schema(), trainer.weights()}, trainer.progress().step, trainer.dataset()};
    lock.lock();
    askers_.front().set_value(std::move(snapshot));
    askers_.erase(askers_.begin());
}

void TrainingWorker::publish(Trainer& trainer, RunState state) {
    const Progress& progress = trainer.progress();
    const std::scoped_lock lock(mutex_);
    latest_.status = {
        .state = state,
        .step = progress.step,
        .totalSteps = trainer.totalSteps(),
        .stepsPerEpoch = trainer.stepsPerEpoch(),
        .bestEpoch = progress.bestEpoch,
        .samplesPerSecond =
            pace_ > 0 ? std::min(trainer.samplesPerSecond(),
                                 pace_ * static_cast<double>(trainer.project().training.batchSize()))
                      : trainer.samplesPerSecond(),
        .secondsLeft =
            std::max(trainer.secondsLeft(),
                     pace_ > 0 ? static_cast<double>(trainer.totalSteps() - progress.step) / pace_ : 0),
        .device = progress.device.type,
        .deviceReason = trainer.deviceReason()};
    latest_.changes = trainer.project().training.changes;
    std::ranges::move(trainer.takeNotes(), std::back_inserter(latest_.notes));
    latest_.curve = trainer.curve();
    latest_.epochs = progress.history;
}

}  // namespace espalier::ui
