// A small histogram under its title, with its range, mean and deviation.
#pragma once

#include <QWidget>

#include "core/analysis/probes.h"

namespace espalier::ui {

class HistogramPlot : public QWidget {
public:
    explicit HistogramPlot(const QString& title);

    /// One with no values hides.
    void display(Histogram histogram);

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    Histogram histogram_;
};

}  // namespace espalier::ui
