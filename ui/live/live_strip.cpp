#include "ui/live/live_strip.h"

#include <QStackedLayout>

#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/curve_plot.h"
#include "ui/plots/landscape_plot.h"
#include "ui/results/sample_list.h"
#include "ui/sweeps/trial_plot.h"

namespace espalier::ui {
namespace {

QString comparisonOf(const TriedDesign& design, const TriedDesign& previous) {
    const Lead lead = leadOf(design.scored->outcomes, previous.scored->outcomes);
    const QString words = lead == Lead::Ahead    ? QObject::tr("Better than design %1, at %2")
                          : lead == Lead::Behind ? QObject::tr("Worse than design %1, at %2")
                                                 : QObject::tr("Within the noise of design %1, at %2");
    return words.arg(QString::number(previous.number),
                     text(design.scored->schema.metric().text(previous.score.value)));
}

QString methodOf(const TriedDesign& design) {
    const Metric& metric = design.scored->schema.metric();
    QString interval = QObject::tr("Likely %1 to %2, on %3%4.")
                           .arg(text(metric.text(design.score.low)), text(metric.text(design.score.high)),
                                text(counted(std::ssize(design.run.rows), "validation sample")),
                                design.scored->schema.target.columns.empty()
                                    ? QString()
                                    : QObject::tr(" of %1").arg(targetName(design.scored->schema)));
    if (!design.isFinal || !design.run.wasHurried) return interval;
    return interval + QObject::tr(" It had time for %L1 of %L2 steps, so a real run may do better.")
                          .arg(design.run.steps)
                          .arg(design.run.plannedSteps);
}

Chart lossesOf(const BriefRun& run) {
    Series training{QObject::tr("Training"), 0}, validation{QObject::tr("Validation"), 1};
    for (const BriefRun::Look& look : run.looks) {
        training.points.emplace_back(look.epoch, look.training.loss);
        validation.points.emplace_back(look.epoch, look.validation.loss);
    }
    return {.figure = QObject::tr("Loss"), .across = QObject::tr("Epoch"), .series = {training, validation}};
}

}  // namespace

LiveStrip::LiveStrip(Document& document)
    : design_(new LiveDesign(document, this)),
      title_(label({}, "heading")),
      score_(label({}, "figure")),
      comparison_(paragraph({}, "body")),
      method_(paragraph()),
      plots_(new QWidget),
      curves_(new CurvePlot(document)),
      predictions_(new QStackedLayout),
      landscape_(new LandscapePlot),
      samples_(new SampleList),
      designs_(new TrialPlot(TrialPlot::Kind::ScoreAgainstSize)) {
    setObjectName("liveStrip");
    setFixedHeight(232);
    title_->setAccessibleName(tr("Design"));
    score_->setAccessibleName(tr("Live score"));
    comparison_->setAccessibleName(tr("Comparison"));
    designs_->setToolTip(tr("Each point is a design that you tried. Click one to go back to it."));
    samples_->setObjectName({});
    samples_->layout()->setContentsMargins(0, 0, 0, 0);
    predictions_->addWidget(landscape_);
    predictions_->addWidget(samples_);

    auto* key = new QHBoxLayout;
    key->addWidget(label(tr("— Training"), "training"));
    key->addWidget(label(tr("— Validation"), "validation"));
    key->addStretch();
    auto* words = new QWidget;
    words->setFixedWidth(244);
    auto* column = new QVBoxLayout(words);
    column->setContentsMargins(0, 4, 0, 4);
    for (QLabel* line : {title_, score_, comparison_, method_}) column->addWidget(line);
    column->addStretch();
    column->addLayout(key);
    auto* row = new QHBoxLayout(plots_);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(curves_, 3);
    row->addLayout(predictions_, 4);
    row->addWidget(designs_, 3);
    plots_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 6, 8, 4);
    layout->addWidget(words);
    layout->addWidget(plots_, 1);
    layout->addStretch();

    connect(design_, &LiveDesign::changed, this, &LiveStrip::refresh);
    connect(designs_, &TrialPlot::picked, design_, &LiveDesign::goBackTo);
}

void LiveStrip::showEvent(QShowEvent* /*event*/) { design_->setOn(true); }

void LiveStrip::hideEvent(QHideEvent* /*event*/) { design_->setOn(false); }

void LiveStrip::refresh() {
    const TriedDesign* shown = design_->shown();
    const QString& obstacle = design_->obstacle();
    const bool isCurrent = shown != nullptr && !design_->isStale() && obstacle.isEmpty();
    const QString design = shown != nullptr ? tr("Design %1").arg(shown->number) : tr("Live");
    title_->setText(!obstacle.isEmpty() ? (shown != nullptr ? tr("%1, out of date").arg(design) : design)
                    : !isCurrent        ? tr("Training…")
                    : shown->isFinal ? tr("%1, %2").arg(design, text(counted(shown->parameters, "parameter")))
                                     : tr("%1, so far…").arg(design));
    setRole(*comparison_, obstacle.isEmpty() ? "body" : "error");
    comparison_->setText(!obstacle.isEmpty()             ? obstacle
                         : !isCurrent || !shown->isFinal ? QString()
                         : design_->previous() != nullptr
                             ? comparisonOf(*shown, *design_->previous())
                             : tr("Edit the network to compare. Train keeps it as a run."));
    method_->setText(isCurrent ? methodOf(*shown) : QString());
    score_->setEnabled(isCurrent);
    plots_->setVisible(shown != nullptr);
    if (shown == nullptr) return score_->clear();
    const Metric& metric = shown->scored->schema.metric();
    score_->setText(text(metric.text(shown->score.value) + ' ' + metric.title));
    if (std::exchange(plotted_, shown->scored) != shown->scored) plot(*shown);
}

void LiveStrip::plot(const TriedDesign& design) {
    const Schema& schema = design.scored->schema;
    curves_->display(lossesOf(design.run));
    if (design.landscape) {
        landscape_->display(*design.landscape, schema.target);
    } else {
        samples_->displayInOrder(design.scored);
    }
    predictions_->setCurrentIndex(design.landscape ? 0 : 1);
    std::vector<TrialPlot::Point> points;
    points.reserve(design_->tried().size());
    for (const TriedDesign& tried : design_->tried())
        points.push_back({tried.number, tried.parameters, tried.score.value});
    designs_->display(points, schema.metric(), design.number);
}

}  // namespace espalier::ui
