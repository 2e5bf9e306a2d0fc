// For teaching: how fast a run may go, and a slider that replays one.
#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/runs/live_run.h"

class QComboBox;
class QLabel;
class QPushButton;
class QSlider;

namespace espalier::ui {

class TimeControls : public QWidget {
    Q_OBJECT
public:
    explicit TimeControls(LiveRun& run);

signals:
    /// The user has moved to an earlier step.
    void replayed();
    void refused(const QString& reason);

private:
    void refresh();
    void makeFrames();
    void showFrame();
    void play(bool on);

    LiveRun& run_;
    QComboBox* pace_;
    QPushButton* play_;
    /// A place for each frame, and a last one for the run as it is.
    QSlider* slider_;
    QLabel* moment_;
    /// The frames are of this run, as it was at this step.
    std::pair<Path, int64_t> source_;
    Integers steps_;
    std::shared_ptr<std::vector<std::shared_ptr<const ModelSnapshot>>> frames_;
    QTimer player_;
    Job job_;
};

}  // namespace espalier::ui
