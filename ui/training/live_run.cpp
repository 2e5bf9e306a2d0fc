#include "ui/training/live_run.h"

#include "core/project/lowering.h"

namespace espalier::ui {

LiveRun::LiveRun() {
    timer_.setInterval(33);
    connect(&timer_, &QTimer::timeout, this, &LiveRun::drain);
}

void LiveRun::reset(const Path& folder, const Schema& schema, const std::vector<std::string>& cautions) {
    timer_.stop();
    worker_.reset();
    folder_ = folder;
    movedData_.clear();
    schema_ = schema;
    QStringList lines;
    for (const std::string& caution : cautions)
        lines << tr("These scores may be too good. %1").arg(QString::fromStdString(caution));
    cautions_ = lines.join('\n');
    status_ = {};
    points_.clear();
    epochs_.clear();
    emit replaced();
}

void LiveRun::start(const Project& project, const std::shared_ptr<const Dataset>& dataset,
                    const Path& folder) {
    reset(folder, modelSchema(project, dataset->binding.schema), dataset->summary.cautions());
    launch([=, device = device_] { return std::make_unique<Trainer>(project, dataset, folder, device); });
}

void LiveRun::display(const Path& folder, const Checkpoint& last) {
    reset(folder, last.model.schema, last.progress.cautions);
    const Settings training = last.model.project.training.options();
    const int64_t perEpoch = stepsInAnEpoch(last.split.trainingSamples(), training.integer("batch_size"));
    const int64_t total = perEpoch * training.integer("epochs");
    const Progress& progress = last.progress;
    const bool finished = progress.step >= total || progress.outOfPatience(last.model.project.training);
    status_ = {finished ? RunState::Finished : RunState::Stopped, progress.step, total, perEpoch,
               progress.bestEpoch};
    epochs_ = progress.history;
    for (const EpochRecord& record : epochs_)
        points_.push_back({static_cast<double>(record.epoch), record.training});
    emit changed();
}

void LiveRun::launch(std::function<std::unique_ptr<Trainer>()> makeTrainer) {
    worker_ = std::make_unique<TrainingWorker>(std::move(makeTrainer));
    status_.state = RunState::Running;
    timer_.start();
    emit changed();
}

void LiveRun::relink(const DataSpec& was, const DataSpec& now) {
    for (auto& [original, moved] : movedData_)
        moved = moved == was.path ? now.path : moved == was.testPath ? now.testPath : moved;
    movedData_.insert({{was.path, now.path}, {was.testPath, now.testPath}});
}

std::function<Checkpoint()> LiveRun::checkpointLoader(Which which) const {
    return [folder = folder_, moved = movedData_, which] {
        Checkpoint checkpoint = loadCheckpoint(checkpointPath(folder, which));
        for (Path* path : {&checkpoint.model.project.data.path, &checkpoint.model.project.data.testPath}) {
            if (moved.contains(*path)) *path = moved.at(*path);
        }
        return checkpoint;
    };
}

bool LiveRun::hasWeights() const {
    if (status_.state == RunState::Failed) return status_.bestEpoch > 0;
    return status_.state != RunState::Running && status_.step > 0;
}

void LiveRun::pause() {
    if (worker_) worker_->send(TrainingWorker::Command::Pause);
}

void LiveRun::resume() {
    if (worker_) {
        worker_->send(TrainingWorker::Command::Run);
    } else if (status_.state == RunState::Stopped) {
        launch([folder = folder_, device = device_, load = checkpointLoader(Which::Last)] {
            RunFolder locked = RunFolder::open(folder);
            return std::make_unique<Trainer>(std::move(locked), load(), device);
        });
    }
}

void LiveRun::stop() {
    if (worker_) worker_->send(TrainingWorker::Command::Stop);
}

void LiveRun::close() {
    reset({}, {}, {});
    emit changed();
}

void LiveRun::drain() {
    RunNews news = worker_->takeNews();
    const RunState state = news.status.state;
    for (const std::string& note : news.notes) emit noted(QString::fromStdString(note));
    if (state == status_.state && (news.status.step == 0 || news.status.step == status_.step) &&
        news.points.empty())
        return;
    if (news.status.step > 0) status_ = news.status;  // A resumed run knows nothing until its first step.
    status_.state = state;
    status_.failure = news.status.failure;
    points_.insert(points_.end(), news.points.begin(), news.points.end());
    epochs_.insert(epochs_.end(), news.epochs.begin(), news.epochs.end());
    if (state != RunState::Running && state != RunState::Paused) {
        timer_.stop();
        worker_.reset();
    }
    emit changed();
}

}  // namespace espalier::ui
