// The Sweep tab: the trials as a table and as plots, beside what is varied.
#pragma once

#include <QProgressBar>

#include "ui/common/widgets.h"
#include "ui/runs/live_run.h"
#include "ui/sweeps/live_sweep.h"
#include "ui/sweeps/trial_plot.h"

namespace espalier::ui {

class SweepView : public QWidget {
    Q_OBJECT
public:
    SweepView(Document& document, LiveSweep& sweep, LiveRun& run);

signals:
    void runOpened();
    /// A sweep was started with nothing to vary.
    void improvementWanted();
    void refused(const QString& reason);
    void noted(const QString& news);

private:
    void startOrStop();
    void refresh();
    void fillTable();
    void showChosen();
    QString statusText() const;
    /// The selected trial, or else the best; null if there is neither.
    const Trial* chosen() const;
    void useSettings();
    void openRun();

    Document& document_;
    LiveSweep& sweep_;
    LiveRun& run_;
    QPushButton *start_, *use_, *open_;
    QLabel *status_, *cautions_;
    QProgressBar* progress_;
    QTableWidget* table_;
    std::array<TrialPlot*, 2> plots_;
    qint64 selected_ = 0;
};

}  // namespace espalier::ui
