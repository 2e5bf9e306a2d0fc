#include "ui/results/outcome_plots.h"

#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {

class OutcomePlots::Plot : public QCustomPlot {
public:
    explicit Plot(QLabel& readout)
        : readout_(readout),
          guide_(new QCPItemStraightLine(this)),
          points_(new QCPCurve(xAxis, yAxis)),
          mark_(addGraph()) {
        setFocusPolicy(Qt::NoFocus);
        setMinimumHeight(110);
    }

    void display(const PlotData& plotted) {
        const auto& [across, up, x, y, guide, joined, isShare, mark] = plotted;
        mark_->data()->clear();
        if (mark) mark_->addData(mark->x(), mark->y());
        joined_ = joined;
        setAccessibleName(tr("%1 by %2").arg(up, across));
        xAxis->setLabel(across);
        yAxis->setLabel(up);
        points_->setData(x, y);
        guide_->point1->setCoords(guide.p1());
        guide_->point2->setCoords(guide.p2());
        points_->rescaleAxes();
        // A guide along the diagonal means that both axes are in one unit.
        if (guide.dx() == guide.dy()) {
            xAxis->setRange(xAxis->range().expanded(yAxis->range()));
            yAxis->setRange(xAxis->range());
        }
        for (QCPAxis* axis : {xAxis, yAxis}) {
            if (joined && (isShare || axis == xAxis)) axis->setRange(0, 1);
            axis->scaleRange(1.08);
        }
        restyle();
    }

protected:
    void changeEvent(QEvent* event) override {
        if (event->type() == QEvent::StyleChange) restyle();
    }
    void leaveEvent(QEvent* /*event*/) override { readout_.clear(); }
    void mouseMoveEvent(QMouseEvent* event) override {
        const auto distance = [&](const QCPCurveData& point) {
            return QLineF(points_->coordsToPixels(point.key, point.value), event->position()).length();
        };
        const auto nearest = std::ranges::min_element(*points_->data(), {}, distance);
        if (nearest == points_->data()->end()) return;
        readout_.setText(QString("%1 %2, %3 %4")
                             .arg(xAxis->label(), numberText(nearest->key), yAxis->label().toLower(),
                                  numberText(nearest->value)));
    }

private:
    void restyle() {
        QColor ink = theme::colours().training;
        stylePlot(*this);
        guide_->setPen(QPen(theme::colours().faint, 1, Qt::DashLine));
        points_->setPen(QPen(ink, 2));
        mark_->setScatterStyle(
            {QCPScatterStyle::ssCircle, QPen(theme::colours().validation, 2), Qt::NoBrush, 11});
        points_->setLineStyle(joined_ ? QCPCurve::lsLine : QCPCurve::lsNone);
        ink.setAlphaF(std::clamp(5 / std::sqrt(static_cast<float>(points_->dataCount()) + 1), 0.08F, 0.6F));
        points_->setScatterStyle(joined_ && points_->dataCount() > 10
                                     ? QCPScatterStyle()
                                     : QCPScatterStyle(QCPScatterStyle::ssCircle, QPen(Qt::transparent),
                                                       QBrush(ink), points_->dataCount() > 200 ? 5 : 6));
        replot(rpQueuedReplot);
    }

    QLabel& readout_;
    QCPItemStraightLine* guide_;
    QCPCurve* points_;
    QCPGraph* mark_;
    bool joined_ = false;
};

OutcomePlots::OutcomePlots()
    : subject_(new QComboBox), figures_(paragraph({}, "body")), readout_(label({}, "muted")) {
    subject_->setAccessibleName(tr("Plotted"));
    subject_->setFixedWidth(160);
    figures_->setAccessibleName(tr("Figures"));
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* top = new QHBoxLayout;
    top->addWidget(subject_);
    top->addWidget(figures_, 1);
    auto* plots = new QHBoxLayout;
    for (Plot*& plot : plots_) {
        plot = new Plot(*readout_);
        plot->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
        plots->addWidget(plot, 1);
    }
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addLayout(top);
    layout->addLayout(plots, 1);
    layout->addWidget(readout_);
    connect(subject_, &QComboBox::activated, this, &OutcomePlots::showSubject);
}

void OutcomePlots::display(std::shared_ptr<const Evaluation> evaluation) {
    evaluation_ = std::move(evaluation);
    const Outcomes& outcomes = evaluation_->outcomes;
    const TargetSchema& target = evaluation_->schema.target;
    subject_->clear();
    for (int subject = 0; subject < outcomes.width &&
                          (!outcomes.predicted.empty() || (target.scene && !target.classNames().empty()));
         ++subject)
        subject_->addItem(evaluation_->page().subjectName(subject, outcomes, target));
    subject_->setVisible(subject_->count() > 1);
    for (Plot* plot : plots_) plot->hide();
    if (subject_->count() == 0) {
        const QString limit =
            tr("There are plots for up to %1 classes or target values.").arg(Outcomes::kWidestKept);
        figures_->setText((text(target.task->report(outcomes, target).summary) + ' ' + limit).trimmed());
        return;
    }
    subject_->setCurrentIndex(evaluation_->page().firstSubject(outcomes));
    showSubject(subject_->currentIndex());
}

void OutcomePlots::showSubject(int subject) {
    const SubjectPlots plots =
        evaluation_->page().plotsOf(subject, evaluation_->outcomes, evaluation_->worst, *evaluation_->model);
    for (size_t index = 0; index < plots_.size(); ++index) {
        plots_[index]->setVisible(index < plots.plots.size());
        if (index < plots.plots.size()) plots_[index]->display(plots.plots[index]);
    }
    figures_->setText(plots.figures);
}

}  // namespace espalier::ui
