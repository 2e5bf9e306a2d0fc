// The run's loss, score and learning rate, with the choices of how they are drawn.
#pragma once

#include "ui/plots/curve_plot.h"
#include "ui/runs/live_run.h"
#include "ui/training/run_charts.h"

namespace espalier::ui {

class CurvesPage : public QWidget {
    Q_OBJECT
public:
    CurvesPage(const Document& document, const LiveRun& run);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeOptions();
    void refresh();

    const Document& document_;
    const LiveRun& run_;
    ChartOptions options_{.smoothing = 0.3};
    /// In the order of Plotted.
    std::array<CurvePlot*, 3> plots_;
};

}  // namespace espalier::ui
