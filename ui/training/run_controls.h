// What can be done to the run that is shown: a step, another rate, more epochs, a fork.
#pragma once

#include <QWidget>

#include "ui/common/actions.h"
#include "ui/runs/live_run.h"

class QLineEdit;

namespace espalier::ui {

class RunControls : public QWidget {
    Q_OBJECT
public:
    RunControls(LiveRun& run, const RunActions& actions);

signals:
    void refused(const QString& reason);

private:
    void refresh();
    /// None, and refused(), unless the field holds a positive value of that setting.
    std::optional<Value> valueOf(const QLineEdit& field, const char* setting);

    LiveRun& run_;
    QLineEdit *rate_, *epochs_;
};

}  // namespace espalier::ui
