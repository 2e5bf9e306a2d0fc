#include "ui/runs/live_run.h"

#include "core/project/network/lowering.h"
#include "core/train/folder_lock.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

using Command = TrainingWorker::Command;

RunStatus statusOf(const RunRecord& run) {
    RunStatus status{run.isLive         ? RunState::Followed
                     : run.isFinished() ? RunState::Finished
                                        : RunState::Stopped,
                     run.step(), run.totalSteps(), run.stepsPerEpoch, run.progress.bestEpoch};
    if (!run.isLive || run.curve.empty() || run.curve.back().seconds <= 0) return status;
    const double stepsASecond = static_cast<double>(run.curve.back().step) / run.curve.back().seconds;
    int64_t samples = 0;
    for (const CurvePoint& point : run.curve) samples += point.score.samples;
    status.samplesPerSecond = static_cast<double>(samples) / run.curve.back().seconds;
    status.secondsLeft = static_cast<double>(status.totalSteps - status.step) / stepsASecond;
    return status;
}

RunEvent eventOf(const RunRecord& run) {
    return {statusOf(run), run.project.training.changes, run.curve, run.progress.history};
}

bool isDataOf(const Checkpoint& checkpoint, const LoadedData& open) {
    const Model& model = checkpoint.model;
    return open.dataset && open.spec == model.project.data &&
           open.dataset->binding.fingerprint == checkpoint.fingerprint &&
           open.dataset->binding.split == checkpoint.split &&
           modelSchema(model.project, open.dataset->binding.schema) == model.schema.uncalibrated();
}

}  // namespace

LiveRun::LiveRun(const Document& document) : document_(document) {
    drainTimer_.setInterval(33);
    connect(&drainTimer_, &QTimer::timeout, this, &LiveRun::drain);
    connect(&followTimer_, &QTimer::timeout, this, &LiveRun::follow);
    followTimer_.start(500);
}

void LiveRun::reset(RunRecord record) {
    drainTimer_.stop();
    worker_.reset();
    follower_.cancel();
    movedData_.clear();
    replayed_.reset();
    data_ = std::make_shared<DataCache>();
    status_ = {};
    record_ = std::move(record);
    emit replaced();
}

void LiveRun::setStatus(const RunStatus& status) {
    const bool isNewState = std::exchange(status_, status).state != status.state;
    if (status.state == RunState::Running || status.step != record_.progress.step) replayed_.reset();
    record_.progress.step = status.step;
    record_.progress.bestEpoch = status.bestEpoch;
    sinceShown_.start();
    emit changed();
    if (isNewState) emit stateChanged();
}

void LiveRun::start(const Path& folder, Inheritance inheritance, Command first) {
    const Project& project = document_.project();
    const std::shared_ptr<const Dataset> dataset = document_.data().dataset;
    RunRecord record{folder,
                     project,
                     modelSchema(project, dataset->binding.schema),
                     {.cautions = cautionsOf(*dataset, inheritance)}};
    record.stepsPerEpoch = project.training.stepsPerEpoch(dataset->binding.split.trainingSamples());
    record.fingerprint = dataset->binding.fingerprint;
    reset(std::move(record));
    launch(
        [=, inheritance = std::move(inheritance), device = device_](const OnProgress& onProgress) {
            return std::make_unique<Trainer>(project, dataset, folder, device, inheritance, onProgress);
        },
        first);
}

void LiveRun::display(RunRecord record) {
    reset(std::move(record));
    setStatus(statusOf(record_));
}

void LiveRun::launch(TrainingWorker::MakeTrainer makeTrainer, Command first) {
    follower_.cancel();
    worker_ = std::make_unique<TrainingWorker>(std::move(makeTrainer), first, pace_);
    drainTimer_.start();
    setStatus(
        {RunState::Running, status_.step, record_.totalSteps(), record_.stepsPerEpoch, status_.bestEpoch});
}

void LiveRun::relaunch(Command first, const MidRunChange& change) {
    launch(
        [change, folder = folder(), device = device_,
         load = checkpointLoader(Which::Last)](const OnProgress& onProgress) {
            RunFolder locked = RunFolder::open(folder);
            auto trainer = std::make_unique<Trainer>(std::move(locked), load(), device, nullptr, onProgress);
            if (change != MidRunChange()) trainer->change(change.learningRate, change.epochs);
            return trainer;
        },
        first);
}

void LiveRun::send(Command command) {
    if (worker_) {
        worker_->send(command);
    } else if (status_.state == RunState::Stopped) {
        relaunch(command);
    }
}

void LiveRun::setPace(double pace) {
    pace_ = pace;
    if (worker_) worker_->setPace(pace);
    emit changed();
}

void LiveRun::showReplayed(std::shared_ptr<const ModelSnapshot> frame) {
    if (frame == replayed_) return;
    replayed_ = std::move(frame);
    emit changed();
}

void LiveRun::setNotes(const RunNotes& notes) {
    record_.notes = notes;
    emit changed();
}

void LiveRun::pause() {
    if (worker_) worker_->send(Command::Pause);
}

void LiveRun::stop() {
    if (worker_) worker_->send(Command::Stop);
}

void LiveRun::changeRate(double rate) {
    if (rate == record_.plan().learningRate) return;
    if (worker_) return worker_->change({.learningRate = rate});
    relaunch(Command::Stop, {.learningRate = rate});
}

void LiveRun::addEpochs(int64_t epochs) {
    const int64_t before =
        status_.state == RunState::Finished ? std::ssize(this->epochs()) : record_.plan().epochs;
    const MidRunChange change{
        .epochs =
            std::min(before + epochs, static_cast<int64_t>(findSetting(trainingSettings(), "epochs")->most))};
    if (worker_) return worker_->change(change);
    relaunch(Command::Run, change);
}

void LiveRun::close() {
    reset({});
    setStatus({});
    emit stateChanged();
}

void LiveRun::relink(const DataSpec& was, const DataSpec& now) {
    for (auto& [original, moved] : movedData_)
        moved = moved == was.path ? now.path : moved == was.testPath ? now.testPath : moved;
    movedData_.insert({{was.path, now.path}, {was.testPath, now.testPath}});
}

std::function<Checkpoint()> LiveRun::checkpointLoader(Which which) const {
    return [folder = folder(), moved = movedData_, which] {
        Checkpoint checkpoint = loadCheckpoint(checkpointPath(folder, which));
        for (Path* path : {&checkpoint.model.project.data.path, &checkpoint.model.project.data.testPath}) {
            if (moved.contains(*path)) *path = moved.at(*path);
        }
        return checkpoint;
    };
}

LiveRun::SnapshotLoader LiveRun::loaderOf(Which which) const {
    return [load = checkpointLoader(which), open = document_.data(),
            cache = data_](const OnProgress& onProgress) {
        Checkpoint checkpoint = load();
        const std::scoped_lock lock(cache->mutex);
        // The document's is read already, and has its cells.
        if (isDataOf(checkpoint, open)) cache->dataset = open.dataset;
        if (!cache->dataset)
            cache->dataset = std::make_shared<Dataset>(datasetOf(checkpoint, [&](double) { onProgress(0); }));
        return ModelSnapshot{std::move(checkpoint.model), checkpoint.progress.step, cache->dataset};
    };
}

LiveRun::SnapshotLoader LiveRun::loaderOfPresent() const {
    if (replayed_) return [frame = replayed_](const OnProgress&) { return *frame; };
    SnapshotLoader saved = loaderOf(status_.state == RunState::Finished ? Which::Best : Which::Last);
    if (!worker_) return saved;
    return [saved, asked = std::make_shared<std::future<std::optional<ModelSnapshot>>>(
                       worker_->askForSnapshot())](const OnProgress& onProgress) {
        while (asked->wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) onProgress(0);
        std::optional<ModelSnapshot> snapshot = asked->get();
        return snapshot ? std::move(*snapshot) : saved(onProgress);
    };
}

bool LiveRun::hasWeights() const {
    if (record_.isImported) return true;
    if (status_.state == RunState::Failed) return status_.bestEpoch > 0;
    return status_.state != RunState::Running && status_.state != RunState::Followed && status_.step > 0;
}

void LiveRun::apply(const RunEvent& event, bool isUrgent) {
    // Painting takes a core from the trainer, so mere progress is shown less often than a change of state.
    const int millisecondsBetweenFrames = pace_ > 0 ? 60 : 200;
    isUrgent |= event.status.state != status_.state || status_.precomputed ||
                (record_.curve.empty() && !event.curve.empty()) ||
                event.changes != record_.project.training.changes;
    record_.curve = event.curve;
    record_.progress.history = event.epochs;
    record_.project.training.changes = event.changes;
    if (isUrgent || (event.status.step != status_.step && sinceShown_.elapsed() >= millisecondsBetweenFrames))
        setStatus(event.status);
}

void LiveRun::drain() {
    RunEvent event = worker_->takeEvent();
    for (const std::string& note : event.notes) emit noted(sentence(text(note)));
    const RunStatus told = event.status;
    const bool isOver = told.state != RunState::Running && told.state != RunState::Paused;
    if (isOver) {
        drainTimer_.stop();
        worker_.reset();
        record_.saved = timeOfLastSave(folder());
        record_.isLive = false;
    }
    if (told.totalSteps > 0) return apply(event, false);

    // The trainer has not been made, so the run is as it was.
    if (!isOver) {
        if (std::exchange(status_.precomputed, told.precomputed) != told.precomputed) emit changed();
        return;
    }
    event = eventOf(record_);
    if (status_.step > 0) {
        emit refused(sentence(text(told.failure)));
    } else {
        event.status.state = told.state;
        event.status.failure = told.failure;
        event.status.divergedIn = told.divergedIn;
    }
    apply(event, true);
}

void LiveRun::follow() {
    if (worker_ || follower_.isRunning() || folder().empty() || !isRunFolder(folder())) return;
    if (!record_.isLive && !isLocked(folder()) && timeOfLastSave(folder()) == record_.saved) return;
    follower_.start([this, folder = folder()](const OnProgress&) {
        return [this, record = readRun(folder)] {
            record_ = record;
            apply(eventOf(record), true);
        };
    });
}

}  // namespace espalier::ui
