// The Train place: the run's figures and curves as they come, beside the training settings.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/training/curve_plot.h"
#include "ui/training/live_run.h"

namespace espalier::ui {

class TrainView : public QWidget {
    Q_OBJECT
public:
    TrainView(Document& document, LiveRun& run);

private:
    void reset();
    void refresh();
    void showFigures();
    QString statusText() const;

    Document& document_;
    LiveRun& run_;
    QLabel* status_;
    Figure *epoch_, *loss_, *metric_, *speed_, *timeLeft_;
    CurvePlot *lossPlot_, *metricPlot_;
    size_t pointsShown_ = 0, epochsShown_ = 0;
};

}  // namespace espalier::ui
