#include "ui/inspector/schedule_plot.h"

#include "core/optim/schedules.h"
#include "core/steps/stepper.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {

SchedulePlot::SchedulePlot() : plot_(new QCustomPlot), readout_(label({}, "muted")) {
    setAccessibleName(tr("Schedule plot"));
    plot_->addGraph();
    plot_->xAxis->setLabel(tr("Epoch"));
    plot_->yAxis->setLabel(tr("Rate"));
    plot_->axisRect()->setMinimumMargins({0, 8, 14, 0});
    plot_->setFixedHeight(132);
    plot_->setFocusPolicy(Qt::NoFocus);
    plot_->installEventFilter(this);
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(plot_);
    layout->addWidget(readout_);
}

void SchedulePlot::display(const Training& training, int64_t trainingSamples) {
    constexpr int64_t kMostPoints = 400;
    const int64_t perEpoch = training.stepsPerEpoch(trainingSamples);
    const int64_t epochs = training.inForceAt(INT64_MAX).epochs, steps = perEpoch * epochs;
    const int64_t points = std::min(steps, kMostPoints);
    rates_.clear();
    plot_->graph()->data()->clear();
    double highest = 0;
    for (int64_t point = 0; point < points; ++point) {
        const int64_t step = points == 1 ? 0 : (steps - 1) * point / (points - 1);
        const MidRunChange plan = training.inForceAt(step);
        rates_ << QPointF(
            static_cast<double>(step) / static_cast<double>(perEpoch),
            plan.learningRate * plannedFactor(training.schedule, {step, plan.epochs * perEpoch, perEpoch}));
        plot_->graph()->addData(rates_.back().x(), rates_.back().y());
        highest = std::max(highest, rates_.back().y());
    }
    plot_->xAxis->setRange(0, static_cast<double>(epochs));
    plot_->yAxis->setRange(0, highest > 0 ? highest * 1.08 : 1);
    note_ = scheduleDefinition(training.schedule.type).reaction != nullptr
                ? tr("It falls further as the loss stalls.")
                : tr("%1 steps in all.").arg(countText(steps));
    readout_->setText(note_);
    if (isVisible()) plot_->replot(QCustomPlot::rpQueuedReplot);
}

bool SchedulePlot::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseMove && !rates_.empty()) {
        const double epoch = plot_->xAxis->pixelToCoord(static_cast<QMouseEvent*>(event)->position().x());
        const QPointF nearest =
            *std::ranges::min_element(rates_, {}, [&](QPointF rate) { return std::abs(rate.x() - epoch); });
        readout_->setText(tr("%1 at epoch %2").arg(nearest.y(), 0, 'g', 3).arg(nearest.x(), 0, 'f', 1));
    }
    if (event->type() == QEvent::Leave) readout_->setText(note_);
    if (event->type() == QEvent::Show || event->type() == QEvent::StyleChange) {
        stylePlot(*plot_);
        plot_->graph()->setPen(QPen(theme::colours().accent, 2));
        plot_->replot(QCustomPlot::rpQueuedReplot);
    }
    return false;
}

}  // namespace espalier::ui
