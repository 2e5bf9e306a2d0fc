// The run that the window shows, whether it is training now or was opened from its folder.
#pragma once

#include <QObject>
#include <QTimer>

#include "ui/training/training_worker.h"

namespace espalier::ui {

class LiveRun : public QObject {
    Q_OBJECT
public:
    LiveRun();

    /// For the next start, or the next resumption after a stop.
    void setDevice(const Device& device) { device_ = device; }
    /// It trains a copy of the project, so editing can go on.
    void start(const Project& project, const std::shared_ptr<const Dataset>& dataset, const Path& folder);
    void display(const Path& folder, const Checkpoint& last);
    void pause();
    /// Goes on after a pause, or from the last checkpoint after a stop.
    void resume();
    void stop();
    /// Stops, waits until the run is saved, and forgets it.
    void close();

    /// The run's data is looked for where `now` says, if it was where `was` does.
    void relink(const DataSpec& was, const DataSpec& now);
    /// Loads one of its checkpoints. It may be called on any thread.
    std::function<Checkpoint()> checkpointLoader(Which which) const;

    /// Training or paused.
    bool isActive() const { return worker_ != nullptr; }
    /// Whether the folder holds trained weights that are not about to change.
    bool hasWeights() const;
    const RunStatus& status() const { return status_; }
    const Path& folder() const { return folder_; }
    const Schema& schema() const { return schema_; }
    /// The findings about its data that flatter its scores, as a paragraph; empty if there are none.
    const QString& cautions() const { return cautions_; }
    const std::vector<CurvePoint>& points() const { return points_; }
    const std::vector<EpochRecord>& epochs() const { return epochs_; }

signals:
    /// Another run, or none, has taken the place of the last. changed() follows.
    void replaced();
    void changed();
    /// Something about the device, such as a move from the GPU to the CPU.
    void noted(const QString& note);

private:
    void launch(std::function<std::unique_ptr<Trainer>()> makeTrainer);
    void drain();
    void reset(const Path& folder, const Schema& schema, const std::vector<std::string>& cautions);

    std::unique_ptr<TrainingWorker> worker_;
    Device device_;
    QTimer timer_;
    RunStatus status_;
    Path folder_;
    std::map<Path, Path> movedData_;
    Schema schema_;
    QString cautions_;
    std::vector<CurvePoint> points_;
    std::vector<EpochRecord> epochs_;
};

}  // namespace espalier::ui
