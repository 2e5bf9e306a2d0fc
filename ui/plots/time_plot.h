// Values over time or over steps, with a band and a limit. It can be dragged and zoomed sideways.
#pragma once

#include <qcustomplot.h>

#include "ui/common/theme.h"
#include "ui/plots/chart.h"

namespace espalier::ui {

struct TimeFigure {
    struct Trace {
        enum class Style { Line, Dashes, Dots, Rings };

        QString name;
        /// From left to right. NaN breaks the line.
        std::vector<QPointF> points;
        Style style = Style::Line;
        /// With none, it takes the next of the theme's colours for series.
        QColor theme::Colours::* colour = nullptr;
    };

    QString across, up;
    /// Positions are days since 1970.
    bool hasDates = false;
    std::vector<Trace> traces;
    std::vector<QPointF> low, high;
    std::optional<double> limit;
    /// Where an upright line stands.
    std::optional<double> cursor;
    /// What is in sight at first; with none, everything.
    std::optional<QCPRange> stretch;
    /// Far higher values are drawn at this height, so that they do not flatten the rest.
    double ceiling = HUGE_VAL;
    /// Names for the heights -1, -2 and so on, in place of numbers.
    QStringList lanes;
};

class TimePlot : public QCustomPlot {
    Q_OBJECT

public:
    explicit TimePlot(const QString& accessibleName);

    void display(TimeFigure figure, bool keepsStretch = false);
    const TimeFigure& figure() const { return figure_; }

signals:
    void clickedAt(double position, double value);

protected:
    void changeEvent(QEvent* event) override;

private:
    void lay();
    void fitUpright();

    TimeFigure figure_;
    QPoint pressed_;
};

}  // namespace espalier::ui
