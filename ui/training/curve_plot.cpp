#include "ui/training/curve_plot.h"

#include <qcustomplot.h>

#include "ui/common/plot_style.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QLabel* legendEntry(const QString& name, const char* role) { return label("● " + name, role); }

}  // namespace

CurvePlot::CurvePlot() : plot_(new QCustomPlot), title_(label({}, "heading")), readout_(label({}, "muted")) {
    plot_->xAxis->setLabel(tr("Epoch"));
    plot_->axisRect()->setMinimumMargins({62, 12, 12, 0});
    plot_->addGraph();
    plot_->addGraph();
    applyTheme();
    plot_->setMinimumHeight(120);
    plot_->installEventFilter(this);
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    auto* heading = new QHBoxLayout;
    heading->setSpacing(14);
    heading->addWidget(title_);
    heading->addWidget(readout_, 1);
    heading->addWidget(legendEntry(tr("Training"), "training"));
    heading->addWidget(legendEntry(tr("Validation"), "validation"));
    QFrame* card = frame("card");
    auto* inCard = new QVBoxLayout(card);
    inCard->setContentsMargins(14, 10, 14, 6);
    inCard->setSpacing(2);
    inCard->addLayout(heading);
    inCard->addWidget(plot_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(card);
}

void CurvePlot::applyTheme() {
    constexpr double kMostMarkedEpochs = 40;
    constexpr int kMostThickPoints = 300;
    const theme::Colours& colours = theme::colours();
    stylePlot(*plot_);
    // Lines a pixel wide take Qt's fast path, which keeps a long noisy curve off the trainer's cores.
    graphOf(Curve::Training)->setPen(QPen(colours.training, pointCount(Curve::Training) > kMostThickPoints ? 1 : 1.5));
    graphOf(Curve::Validation)->setPen(QPen(colours.validation, 2));
    graphOf(Curve::Validation)
        ->setScatterStyle(
            epochs_ > kMostMarkedEpochs
                ? QCPScatterStyle()
                : QCPScatterStyle(QCPScatterStyle::ssCircle, colours.validation, colours.surface, 7));
}

QCPGraph* CurvePlot::graphOf(Curve curve) const { return plot_->graph(static_cast<int>(curve)); }

void CurvePlot::reset(const QString& figure, bool isShare) {
    isShare_ = isShare;
    title_->setText(figure);
    setAccessibleName(tr("%1 plot").arg(figure));
    plot_->yAxis->setLabel(isShare ? figure + " (%)" : figure);
    plot_->yAxis->setRange(0, isShare ? 100 : 1);
    for (const Curve curve : {Curve::Training, Curve::Validation}) graphOf(curve)->data()->clear();
}

void CurvePlot::add(Curve curve, double epoch, double value) {
    if (std::isfinite(value)) graphOf(curve)->addData(epoch, isShare_ ? 100 * value : value);
}

int CurvePlot::pointCount(Curve curve) const { return graphOf(curve)->dataCount(); }

void CurvePlot::redraw(double epochs) {
    epochs_ = epochs;
    applyTheme();
    plot_->xAxis->setRange(0, epochs * 1.01);
    if (pointCount(Curve::Training) > 0) {
        plot_->yAxis->rescale();
        const QCPRange seen = plot_->yAxis->range();
        const double margin = seen.size() * 0.06;
        plot_->yAxis->setRange(isShare_ ? std::max(0.0, seen.lower - margin) : std::min(0.0, seen.lower),
                               isShare_ ? std::min(101.0, seen.upper + margin) : seen.upper + margin);
    }
    if (isVisible()) plot_->replot(QCustomPlot::rpQueuedReplot);
}

void CurvePlot::showValuesAt(double epoch) {
    QStringList parts;
    for (const Curve curve : {Curve::Training, Curve::Validation}) {
        const QCPGraphDataContainer& points = *graphOf(curve)->data();
        const auto nearest = std::min_element(points.constBegin(), points.constEnd(),
                                              [&](const QCPGraphData& a, const QCPGraphData& b) {
                                                  return std::abs(a.key - epoch) < std::abs(b.key - epoch);
                                              });
        if (nearest == points.constEnd()) continue;
        parts << tr("%1 %2 at epoch %3")
                     .arg(curve == Curve::Training ? tr("training") : tr("validation"),
                          QString::number(nearest->value, 'g', 4) + (isShare_ ? "%" : ""),
                          QString::number(nearest->key, 'g', 3));
    }
    readout_->setText(parts.join(",  "));
}

bool CurvePlot::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseMove) {
        showValuesAt(plot_->xAxis->pixelToCoord(static_cast<QMouseEvent*>(event)->position().x()));
    }
    if (event->type() == QEvent::Leave) readout_->clear();
    if (event->type() == QEvent::Show || event->type() == QEvent::StyleChange) {
        applyTheme();
        plot_->replot(QCustomPlot::rpQueuedReplot);
    }
    return false;
}

}  // namespace espalier::ui
