// A forecaster at work: its forecast from any point of the series, its error by step, and the steps after the
// end.
#pragma once

#include <QWidget>

#include "core/model/forecasting.h"
#include "core/samples/series_history.h"
#include "ui/common/job.h"
#include "ui/document/document.h"
#include "ui/results/evaluation.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QPushButton;
class QSlider;
class QSpinBox;

namespace espalier::ui {

class TimePlot;
struct TimeFigure;

class ForecastResults : public QWidget {
    Q_OBJECT

public:
    explicit ForecastResults(const Document& document);

    /// `epochs` are those that the run has had.
    void display(std::shared_ptr<const Evaluation> evaluation, int64_t epochs);

private:
    const SeriesHistory& history() const { return *evaluation_->samples().timeline.history; }
    const SeriesHistory::OneSeries& series() const;
    double positionOf(int64_t slot) const;
    /// With the series alone, and the stretch in sight that suits a forecast from that slot.
    TimeFigure figureAround(int64_t slot, double end) const;

    void showErrors();
    void listOrigins();
    void showOrigin();
    void forecast();
    void showFuture();
    void save();

    const Document& document_;
    std::shared_ptr<const Evaluation> evaluation_;
    int64_t epochs_ = 0;
    /// The rows of the chosen series that a forecast can be scored from, in the order of time.
    Rows origins_;
    std::shared_ptr<const Forecasts> future_;
    QComboBox* series_;
    QSlider* origin_;
    QSpinBox* steps_;
    QCheckBox* refits_;
    QPushButton* save_;
    QLabel* words_;
    TimePlot *plot_, *errors_;
    Job job_;
};

}  // namespace espalier::ui
