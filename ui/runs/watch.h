// Keeps a view up to date with a run's weights. It works only while the view is on screen, on another
// thread, and rests long enough to leave the trainer nearly all of its time.
#pragma once

#include <QWidget>

#include "ui/runs/live_run.h"

namespace espalier::ui {

class Watch : public QObject {
    Q_OBJECT
public:
    /// What it returns is then called on the window's thread.
    using Look = std::function<std::function<void()>(const ModelSnapshot&, const Device&)>;

    /// `prepare` is called on the window's thread before each look.
    Watch(QWidget& view, const LiveRun& run, std::function<Look()> prepare);

    /// The view wants something else, and at once.
    void lookAgain();

signals:
    void failed(const QString& message);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void lookIfDue();

    QWidget& view_;
    const LiveRun& run_;
    std::function<Look()> prepare_;
    int64_t seenStep_ = -1;
    QTimer rest_;
    Job job_;
};

}  // namespace espalier::ui
