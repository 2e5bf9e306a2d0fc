#include "ui/plots/time_plot.h"

#include <QTimeZone>

#include "core/data/table/values/dates.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {
namespace {

/// Whole years, months, days or shorter steps, as far apart as their labels need.
class DateTicker : public QCPAxisTicker {
public:
    explicit DateTicker(const QWidget& plot) : plot_(plot) {}

protected:
    double getTickStep(const QCPRange& range) override {
        constexpr double kSecond = 1.0 / 86'400, kMinute = 60 * kSecond, kHour = 60 * kMinute;
        const double least = range.size() * 120 / std::max(240, plot_.width() - 80);
        for (const double step :
             {kSecond, 5 * kSecond, 15 * kSecond, kMinute, 2 * kMinute, 5 * kMinute, 15 * kMinute, kHour,
              3 * kHour, 6 * kHour, 12 * kHour, 1.0, 2.0, 4.0, 7.0, 14.0, kMonth, 3 * kMonth, 6 * kMonth}) {
            if (step >= least) return step_ = step;
        }
        return step_ = 12 * kMonth * std::ceil(cleanMantissa(least / kMonth / 12 * 1.3));
    }

    QVector<double> createTickVector(double step, const QCPRange& range) override {
        QVector<double> ticks = QCPAxisTicker::createTickVector(step, range);
        const QDate epoch(1970, 1, 1);
        for (double& tick : ticks) {
            if (step >= kMonth)
                tick = static_cast<double>(epoch.daysTo(epoch.addMonths(qRound(tick / kMonth))));
        }
        return ticks;
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        const QDateTime moment =
            QDateTime::fromMSecsSinceEpoch(std::llround(tick * 86'400'000), QTimeZone::utc());
        return moment.toString(step_ >= 12 * kMonth  ? u"yyyy"
                               : step_ >= kMonth     ? u"yyyy-MM"
                               : step_ >= 1          ? u"yyyy-MM-dd"
                               : step_ >= 1.0 / 1440 ? u"MM-dd HH:mm"
                                                     : u"HH:mm:ss");
    }

private:
    static constexpr double kMonth = 365.2425 / 12;

    const QWidget& plot_;
    double step_ = 1;
};

}  // namespace

TimePlot::TimePlot(const QString& accessibleName) {
    setAccessibleName(accessibleName);
    setFocusPolicy(Qt::NoFocus);
    setMinimumSize(160, 120);
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    // In a row above the plot, where it hides nothing.
    plotLayout()->insertRow(0);
    auto* above = new QCPLayoutGrid;
    plotLayout()->addElement(0, 0, above);
    above->addElement(0, 0, legend);
    above->addElement(0, 1, new QCPLayoutElement(this));
    above->setColumnStretchFactor(0, 0.001);
    plotLayout()->setRowStretchFactor(0, 0.001);
    plotLayout()->setRowSpacing(0);
    legend->setFillOrder(QCPLegend::foColumnsFirst);
    legend->setWrap(6);
    legend->setMargins({60, 0, 0, 0});
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    setAutoAddPlottableToLegend(false);
    connect(xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, &TimePlot::fitUpright);
    connect(this, &QCustomPlot::mousePress, this,
            [this](const QMouseEvent* event) { pressed_ = event->pos(); });
    connect(this, &QCustomPlot::mouseRelease, this, [this](const QMouseEvent* event) {
        if ((event->pos() - pressed_).manhattanLength() < 4)
            emit clickedAt(xAxis->pixelToCoord(event->position().x()),
                           yAxis->pixelToCoord(event->position().y()));
    });
}

void TimePlot::display(TimeFigure figure, bool keepsStretch) {
    figure_ = std::move(figure);
    lay();
    if (figure_.stretch && !keepsStretch) {
        xAxis->setRange(*figure_.stretch);
    } else if (!keepsStretch) {
        xAxis->rescale();
        xAxis->scaleRange(1.02);
    }
    fitUpright();
    replot(rpQueuedReplot);
}

void TimePlot::changeEvent(QEvent* event) {
    if (event->type() != QEvent::StyleChange) return;
    lay();
    replot(rpQueuedReplot);
}

void TimePlot::lay() {
    using Style = TimeFigure::Trace::Style;
    const theme::Colours& colours = theme::colours();
    clearGraphs();
    clearItems();
    stylePlot(*this, colours);
    if (figure_.hasDates) xAxis->setTicker(QSharedPointer<DateTicker>::create(*this));
    if (!figure_.lanes.empty()) {
        const auto names = QSharedPointer<QCPAxisTickerText>::create();
        for (double height = -1; const QString& name : figure_.lanes)
            names->addTick(height--, fontMetrics().elidedText(name, Qt::ElideMiddle, 120));
        yAxis->setTicker(names);
    }
    xAxis->setLabel(figure_.across);
    yAxis->setLabel(figure_.up);
    legend->setFont(xAxis->tickLabelFont());
    legend->setTextColor(colours.muted);
    const auto addPoints = [&](const std::vector<QPointF>& points) {
        QVector<QCPGraphData> shown;
        for (const QPointF point : points)
            shown.emplace_back(point.x(), std::min(point.y(), figure_.ceiling));
        QCPGraph* graph = addGraph();
        graph->data()->set(shown, true);
        graph->setPen(Qt::NoPen);
        return graph;
    };
    QColor tint = colours.accent;
    tint.setAlphaF(0.2F);
    QCPGraph* band = addPoints(figure_.low);
    band->setChannelFillGraph(addPoints(figure_.high));
    band->setBrush(tint);
    for (int index = 0; const auto& [name, points, style, chosen] : figure_.traces) {
        const QColor colour = chosen != nullptr ? colours.*chosen : colours.ofSeries(index++);
        QCPGraph* graph = addPoints(points);
        // A line needs two points.
        if (style == Style::Dots || style == Style::Rings || points.size() == 1) {
            graph->setLineStyle(QCPGraph::lsNone);
            graph->setScatterStyle(
                {style == Style::Rings ? QCPScatterStyle::ssCircle : QCPScatterStyle::ssDisc, colour,
                 style == Style::Rings || points.size() == 1 ? 7.0 : 3.0});
        } else {
            graph->setPen(QPen(colour, chosen == &theme::Colours::accent ? 2 : 1,
                               style == Style::Dashes ? Qt::DashLine : Qt::SolidLine));
        }
        graph->setName(name);
        if (!name.isEmpty() && !points.empty()) graph->addToLegend();
    }
    legend->setVisible(legend->itemCount() > 0);
    const auto addLine = [&](QPointF from, QPointF to, const QColor& colour) {
        auto* line = new QCPItemStraightLine(this);
        line->point1->setCoords(from);
        line->point2->setCoords(to);
        line->setPen(QPen(colour, 1, Qt::DashLine));
    };
    if (figure_.limit) addLine({0, *figure_.limit}, {1, *figure_.limit}, colours.error);
    if (figure_.cursor) addLine({*figure_.cursor, 0}, {*figure_.cursor, 1}, colours.muted);
}

void TimePlot::fitUpright() {
    std::optional<QCPRange> range;
    for (int index = 0; index < graphCount(); ++index) {
        bool found = false;
        const QCPRange own = graph(index)->getValueRange(found, QCP::sdBoth, xAxis->range());
        if (found) range = range ? range->expanded(own) : own;
    }
    if (!range) return;
    if (figure_.limit) range->expand(*figure_.limit);
    if (!figure_.lanes.empty()) range->expand({-0.3 - static_cast<double>(figure_.lanes.size()), -0.7});
    const double margin = range->size() > 0 ? range->size() / 15 : 1;
    yAxis->setRange(range->lower - margin, range->upper + margin);
}

}  // namespace espalier::ui
