// The learning-rate finder, for the network and the settings of the next run.
#pragma once

#include "core/analysis/rate_finder.h"
#include "ui/plots/curve_plot.h"
#include "ui/runs/live_run.h"

class QPushButton;

namespace espalier::ui {

class RatePage : public QWidget {
    Q_OBJECT
public:
    RatePage(Document& document, const LiveRun& run);

    void find();

private:
    void display(const RateSweep& sweep, const QString& words);

    Document& document_;
    const LiveRun& run_;
    QLabel* words_;
    QPushButton *use_, *cancel_;
    CurvePlot* plot_;
    /// What was swept, less its learning rate.
    std::optional<Project> swept_;
    double suggestion_ = 0;
    Job job_;
};

}  // namespace espalier::ui
