// The learning rate over a whole run, as the settings plan it.
#pragma once

#include <QWidget>

#include "core/project/project.h"

class QCustomPlot;
class QLabel;

namespace espalier::ui {

class SchedulePlot : public QWidget {
    Q_OBJECT
public:
    SchedulePlot();

    void display(const Training& training, int64_t trainingSamples);
    /// By epoch.
    const QList<QPointF>& rates() const { return rates_; }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QCustomPlot* plot_;
    QLabel* readout_;
    QString note_;
    QList<QPointF> rates_;
};

}  // namespace espalier::ui
