#include "ui/results/outcome_plots.h"

#include "core/layers/wording.h"
#include "ui/common/widgets.h"
#include "ui/plots/plot_style.h"

namespace espalier::ui {

class OutcomePlots::Plot : public QCustomPlot {
public:
    explicit Plot(QLabel& readout)
        : readout_(readout), guide_(new QCPItemStraightLine(this)), points_(new QCPCurve(xAxis, yAxis)) {
        setFocusPolicy(Qt::NoFocus);
        setMinimumHeight(140);
        xAxis->ticker()->setTickCount(4);
    }

    /// `guide` is what a model that knows nothing, or everything, would give.
    void display(const QString& across, const QString& up, const QVector<double>& x, const QVector<double>& y,
                 QLineF guide, bool joined) {
        joined_ = joined;
        setAccessibleName(tr("%1 by %2").arg(up, across));
        xAxis->setLabel(across);
        yAxis->setLabel(up);
        points_->setData(x, y);
        guide_->point1->setCoords(guide.p1());
        guide_->point2->setCoords(guide.p2());
        points_->rescaleAxes();
        for (QCPAxis* axis : {xAxis, yAxis}) {
            if (joined) axis->setRange(0, 1);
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
                             .arg(xAxis->label(), QString::number(nearest->key, 'g', 4),
                                  yAxis->label().toLower(), QString::number(nearest->value, 'g', 4)));
    }

private:
    void restyle() {
        QColor ink = theme::colours().training;
        stylePlot(*this);
        guide_->setPen(QPen(theme::colours().faint, 1, Qt::DashLine));
        points_->setPen(QPen(ink, 2));
        points_->setLineStyle(joined_ ? QCPCurve::lsLine : QCPCurve::lsNone);
        ink.setAlphaF(points_->dataCount() > 500 ? 0.3F : 0.6F);
        points_->setScatterStyle(joined_
                                     ? QCPScatterStyle()
                                     : QCPScatterStyle(QCPScatterStyle::ssCircle, Qt::NoPen, QBrush(ink), 6));
        replot(rpQueuedReplot);
    }

    QLabel& readout_;
    QCPItemStraightLine* guide_;
    QCPCurve* points_;
    bool joined_ = false;
};

OutcomePlots::OutcomePlots()
    : subject_(new QComboBox),
      figures_(paragraph({}, "body")),
      readout_(label({}, "muted")),
      left_(new Plot(*readout_)),
      right_(new Plot(*readout_)) {
    subject_->setAccessibleName(tr("Plotted"));
    subject_->setFixedWidth(160);
    figures_->setAccessibleName(tr("Figures"));
    readout_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* top = new QHBoxLayout;
    top->addWidget(subject_);
    top->addWidget(figures_, 1);
    auto* plots = new QHBoxLayout;
    plots->addWidget(left_, 1);
    plots->addWidget(right_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addLayout(top);
    layout->addLayout(plots, 1);
    layout->addWidget(readout_);
    connect(subject_, &QComboBox::activated, this,
            [this](int place) { judged_->outcomes.areClasses() ? showRanking(place) : showFit(place); });
}

void OutcomePlots::display(std::shared_ptr<const Judged> judged) {
    judged_ = std::move(judged);
    const Outcomes& outcomes = judged_->outcomes;
    const TargetSchema& target = judged_->schema.target;
    subject_->clear();
    for (int64_t place = 0; place < outcomes.width && !outcomes.predicted.empty(); ++place) {
        const bool isColumn = target.used && std::ssize(target.columns) == outcomes.width;
        subject_->addItem(outcomes.areClasses() ? text(target.classes[place])
                          : isColumn            ? text(target.columns[place].name)
                                                : tr("Value %1").arg(place + 1));
    }
    subject_->setVisible(subject_->count() > 1);
    for (Plot* plot : {left_, right_}) plot->setVisible(subject_->count() > 0);
    if (subject_->count() == 0) {
        figures_->setText(
            (outcomes.areClasses() ? QString() : text(fitText(outcomes, judged_->schema) + ' ')) +
            tr("There are plots for up to %1 classes or target values.").arg(Outcomes::kWidestKept));
    } else if (outcomes.areClasses()) {
        // The rarest class is usually the one that matters.
        const std::vector<ClassFigures> classes = figuresByClass(outcomes);
        const auto rarity = [](const ClassFigures& one) { return one.samples > 0 ? one.samples : INT64_MAX; };
        subject_->setCurrentIndex(
            static_cast<int>(std::ranges::min_element(classes, {}, rarity) - classes.begin()));
        showRanking(subject_->currentIndex());
    } else {
        showFit(0);
    }
}

void OutcomePlots::showRanking(int label) {
    constexpr double kFinestStep = 1e-3;
    const Ranking ranking = rankingOf(judged_->outcomes, label);
    QVector<double> falseRates, recalls, precisions;
    for (const Ranking::Point& point : ranking.points) {
        const bool moved = recalls.empty() || point.falsePositiveRate - falseRates.back() + point.recall -
                                                      recalls.back() +
                                                      std::abs(point.precision - precisions.back()) >
                                                  kFinestStep;
        if (!moved && &point != &ranking.points.back()) continue;
        falseRates << point.falsePositiveRate;
        recalls << point.recall;
        precisions << point.precision;
    }
    const double share = precisions.empty() ? 0 : precisions.back();
    left_->display(tr("False positive rate"), tr("Recall"), falseRates, recalls, {0, 0, 1, 1}, true);
    right_->display(tr("Recall"), tr("Precision"), recalls, precisions, {0, share, 1, share}, true);
    figures_->setText(ranking.points.empty() ? tr("It takes samples of this class and of others.")
                                             : tr("ROC area %1, average precision %2")
                                                   .arg(ranking.rocArea, 0, 'f', 3)
                                                   .arg(ranking.averagePrecision, 0, 'f', 3));
}

void OutcomePlots::showFit(int target) {
    constexpr size_t kMostPoints = 5000, kWorstKept = 200;
    const Outcomes& outcomes = judged_->outcomes;
    const size_t count = outcomes.rows.size(), stride = (count + kMostPoints - 1) / kMostPoints;
    QVector<double> truths, predictions, residuals;
    double sizes = 0;
    for (size_t rank = 0; rank < count; ++rank) {
        const size_t cell = judged_->worst[rank] * outcomes.width + target;
        sizes += std::abs(outcomes.truth[cell] - outcomes.predicted[cell]);
        if (rank >= kWorstKept && rank % stride != 0) continue;
        truths << outcomes.truth[cell];
        predictions << outcomes.predicted[cell];
        residuals << truths.back() - predictions.back();
    }
    left_->display(tr("True"), tr("Predicted"), truths, predictions, {0, 0, 1, 1}, false);
    right_->display(tr("Predicted"), tr("True less predicted"), predictions, residuals, {0, 0, 1, 0}, false);
    const double spread = outcomes.spreads[target], misses = outcomes.misses[target];
    figures_->setText(
        tr("RMSE %1, mean absolute error %2, R² %3")
            .arg(text(figureText(std::sqrt(misses / static_cast<double>(count)))),
                 text(figureText(sizes / static_cast<double>(count))),
                 spread > 0 ? QString::number(1 - misses / spread, 'f', 3) : "–") +
        (stride > 1 ? tr(". Shown are the worst %1 and 1 in %2 of the rest.").arg(kWorstKept).arg(stride)
                    : QString()));
}

}  // namespace espalier::ui
