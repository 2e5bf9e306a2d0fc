#include "ui/plots/chart_canvas.h"

#include <QBuffer>
#include <QPdfWriter>

#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {
namespace {

void setScale(QCPAxis& axis, bool isLog) {
    axis.setScaleType(isLog ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    // Powers of ten would leave a narrow range with no ticks.
    const bool isWide = isLog && axis.range().upper > 20 * axis.range().lower;
    axis.setTicker(isWide ? QSharedPointer<QCPAxisTicker>(new QCPAxisTickerLog)
                          : QSharedPointer<QCPAxisTicker>::create());
    axis.ticker()->setTickCount(axis.orientation() == Qt::Vertical
                                    ? std::clamp(axis.parentPlot()->height() / 60, 2, 6)
                                    : std::clamp(axis.parentPlot()->width() / 100, 3, 8));
    axis.setNumberFormat("g");
    axis.setNumberPrecision(7);
}

}  // namespace

ChartCanvas::ChartCanvas() {
    axisRect()->setMinimumMargins({56, 10, 18, 0});
    setAutoAddPlottableToLegend(false);
}

QCPRange ChartCanvas::wholeOf(const Chart& chart) {
    double least = chart.isLogAcross ? HUGE_VAL : 0, most = chart.reach;
    for (const Series& series : chart.series) {
        if (series.points.empty()) continue;
        least = std::min(least, series.points.front().x());
        most = std::max(most, series.points.back().x());
    }
    if (most > least) return {least, most * 1.01};
    return chart.isLogAcross ? QCPRange(1e-6, 10) : QCPRange(0, 1);
}

void ChartCanvas::lay(const Chart& chart, std::optional<QCPRange> stretch, const theme::Colours& colours) {
    clearGraphs();
    clearItems();
    for (QCPAxis* axis : {xAxis, yAxis}) axis->setScaleType(QCPAxis::stLinear);
    xAxis->setLabel(chart.across);
    const QString name = height() < 150 ? caption(chart.figure.section(' ', -1).toStdString()) : chart.figure;
    yAxis->setLabel(chart.isShare ? name + " (%)" : name);
    xAxis->setRange(stretch.value_or(wholeOf(chart)));
    for (const Series& series : chart.series) addSeries(series, chart.isLogUp, colours);
    fitUpright(chart);
    setScale(*xAxis, chart.isLogAcross);
    setScale(*yAxis, chart.isLogUp);
    stylePlot(*this, colours);
    addMarks(chart.marks, colours);
}

void ChartCanvas::addSeries(const Series& series, bool positiveOnly, const theme::Colours& colours) {
    constexpr int kMostMarked = 40, kMostThick = 300;
    QVector<QCPGraphData> shown;
    for (const QPointF point :
         thinned(series.points, xAxis->range().lower, xAxis->range().upper, std::max(width() / 2, 100))) {
        if (!positiveOnly || point.y() > 0) shown.emplace_back(point.x(), point.y());
    }
    QCPGraph* graph = addGraph();
    graph->setName(series.name);
    graph->setAdaptiveSampling(false);
    graph->data()->set(shown, true);
    const bool isFaint = series.style == Series::Style::Faint;
    QColor ink = colours.ofSeries(series.colour);
    ink.setAlphaF(isFaint ? 0.3F : 1);
    // Lines a pixel wide take Qt's fast path, which keeps a long noisy curve off the trainer's cores.
    graph->setPen(QPen(ink, isFaint || shown.size() > kMostThick ? 1 : 2));
    if (shown.size() <= (series.style == Series::Style::Marked ? kMostMarked : 1))
        graph->setScatterStyle({QCPScatterStyle::ssCircle, ink, colours.surface, 6});
    if (!isFaint && !shown.empty()) graph->addToLegend();
}

void ChartCanvas::fitUpright(const Chart& chart) {
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (const QCPGraph* graph : std::as_const(mGraphs)) {
        for (const QCPGraphData& point : *graph->data()) {
            least = std::min(least, point.value);
            most = std::max(most, point.value);
        }
    }
    if (least > most) return yAxis->setRange(chart.isLogUp ? 0.1 : 0, chart.isShare ? 100 : 1);
    if (chart.isLogUp) {
        const double factor = std::pow(std::max(most / least, 1.5), 0.06);
        return yAxis->setRange(least / factor, most * factor);
    }
    const double margin = 0.06 * (most > least ? most - least : most != 0 ? std::abs(most) : 1);
    const bool isNearZero = least >= 0 && (least < most / 2 || least == most);
    yAxis->setRange(isNearZero && !chart.isShare ? 0 : least - margin, most + margin);
}

void ChartCanvas::addMarks(const std::vector<Mark>& marks, const theme::Colours& colours) {
    int shown = 0;
    for (const Mark& mark : marks) {
        if (!xAxis->range().contains(mark.x)) continue;
        const QColor ink = mark.isAccented ? colours.accent : colours.muted;
        auto* line = new QCPItemStraightLine(this);
        line->setPen(QPen(ink, 1, Qt::DashLine));
        line->point1->setCoords(mark.x, yAxis->range().lower);
        line->point2->setCoords(mark.x, yAxis->range().upper);
        if (mark.words.isEmpty()) continue;
        auto* words = new QCPItemText(this);
        words->setText(mark.words);
        words->setColor(ink);
        words->setFont(xAxis->tickLabelFont());
        words->setPadding({4, 0, 4, 0});
        words->position->setTypeY(QCPItemPosition::ptAxisRectRatio);
        words->position->setCoords(mark.x, 0.07 * (shown++ % 4));
        const bool isOnTheLeft =
            xAxis->coordToPixel(mark.x) < xAxis->coordToPixel(xAxis->range().upper) - 110;
        words->setPositionAlignment(Qt::AlignTop | (isOnTheLeft ? Qt::AlignLeft : Qt::AlignRight));
    }
}

std::string pictureOf(const Chart& chart, std::optional<QCPRange> stretch, std::string_view ending) {
    constexpr QSize kSize(720, 440);
    ChartCanvas canvas;
    canvas.resize(kSize);
    canvas.setViewport({{}, kSize});
    // Under the axes, where it hides no data.
    auto* foot = new QCPLayoutGrid;
    canvas.plotLayout()->addElement(1, 0, foot);
    canvas.plotLayout()->setRowStretchFactor(1, 0.001);
    foot->setMargins({56, 0, 18, 6});
    foot->addElement(0, 0, canvas.legend);
    canvas.legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    canvas.legend->setWrap(4);
    canvas.legend->setBorderPen(Qt::NoPen);
    canvas.legend->setVisible(true);
    canvas.lay(chart, stretch, theme::light());
    canvas.replot();
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (ending == ".png") {
        canvas.toPixmap(kSize.width(), kSize.height(), 3).save(&buffer, "PNG");
    } else {
        QPdfWriter writer(&buffer);
        writer.setResolution(96);
        writer.setPageLayout({QPageSize(QSizeF(kSize) * 0.75, QPageSize::Point), QPageLayout::Portrait, {}});
        QCPPainter painter(&writer);
        painter.setMode(QCPPainter::pmVectorized);
        canvas.toPainter(&painter, kSize.width(), kSize.height());
    }
    return buffer.data().toStdString();
}

}  // namespace espalier::ui
