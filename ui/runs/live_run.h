// The run that the window shows, whether it trains here, trains in another program, or has ended.
#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include "core/train/run_record.h"
#include "ui/document/document.h"
#include "ui/runs/training_worker.h"

namespace espalier::ui {

class LiveRun : public QObject {
    Q_OBJECT
public:
    /// It may be called on any thread, once.
    using SnapshotLoader = std::function<ModelSnapshot(const OnProgress&)>;

    explicit LiveRun(const Document& document);

    /// For the next start, or the next resumption after a stop.
    void setDevice(const Device& device) { device_ = device; }
    const Device& device() const { return device_; }
    /// The most steps in a second, of this run and later ones; 0 for no limit.
    void setPace(double pace);
    double pace() const { return pace_; }
    /// It trains a copy of the document's project, so editing can go on.
    void start(const Path& folder, Inheritance inheritance = {},
               TrainingWorker::Command first = TrainingWorker::Command::Run);
    void display(RunRecord record);
    void pause();
    /// These four go on from the last checkpoint if the run is not active.
    void resume() { send(TrainingWorker::Command::Run); }
    void step() { send(TrainingWorker::Command::Step); }
    void changeRate(double rate);
    void addEpochs(int64_t epochs);
    void stop();
    /// Stops, waits until the run is saved, and forgets it.
    void close();

    /// The run's data is looked for where `now` says, if it was where `was` does.
    void relink(const DataSpec& was, const DataSpec& now);
    SnapshotLoader loaderOf(Which which) const;
    /// Weights from earlier in the run, for the views to show in place of the present ones; or null. They go
    /// when the run goes on.
    void showReplayed(std::shared_ptr<const ModelSnapshot> frame);
    bool isReplayed() const { return replayed_ != nullptr; }
    int64_t shownStep() const { return replayed_ ? replayed_->step : status_.step; }
    void setNotes(const RunNotes& notes);
    /// The replayed weights, or those of just now or, once the run has finished, the best.
    SnapshotLoader loaderOfPresent() const;

    /// Training here, or paused.
    bool isActive() const { return worker_ != nullptr; }
    /// Whether the folder holds trained weights that are not about to change.
    bool hasWeights() const;
    const RunStatus& status() const { return status_; }
    /// Of its progress, the history, the best epoch and the cautions are kept up to date.
    const RunRecord& record() const { return record_; }
    const Path& folder() const { return record_.folder; }
    const Schema& schema() const { return record_.schema; }
    const History<EpochRecord>& epochs() const { return record_.progress.history; }

signals:
    /// Another run, or none, has taken the place of the last. changed() follows.
    void replaced();
    void changed();
    /// It comes after changed().
    void stateChanged();
    /// Such as a move from the GPU to the CPU.
    void noted(const QString& note);
    /// It could not go on, and is as it was.
    void refused(const QString& reason);

private:
    struct DataCache {
        std::mutex mutex;
        std::shared_ptr<const Dataset> dataset;
    };

    void reset(RunRecord record);
    void setStatus(const RunStatus& status);
    void send(TrainingWorker::Command command);
    void launch(TrainingWorker::MakeTrainer makeTrainer, TrainingWorker::Command first);
    void relaunch(TrainingWorker::Command first, const MidRunChange& change = {});
    std::function<Checkpoint()> checkpointLoader(Which which) const;
    void apply(const RunEvent& event, bool isUrgent);
    void drain();
    void follow();

    const Document& document_;
    std::unique_ptr<TrainingWorker> worker_;
    Device device_;
    double pace_ = 0;
    std::shared_ptr<const ModelSnapshot> replayed_;
    QTimer drainTimer_, followTimer_;
    QElapsedTimer sinceShown_;
    RunStatus status_;
    RunRecord record_;
    std::map<Path, Path> movedData_;
    std::shared_ptr<DataCache> data_;
    Job follower_;
};

}  // namespace espalier::ui
