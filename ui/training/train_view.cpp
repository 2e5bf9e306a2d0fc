#include "ui/training/train_view.h"

#include <QHBoxLayout>
#include <QLocale>

#include "ui/inspector/training_panel.h"
#include "ui/training/caution_label.h"

namespace espalier::ui {
namespace {

using Curve = CurvePlot::Curve;

QString durationText(double seconds) {
    const auto whole = static_cast<qlonglong>(std::ceil(seconds));
    if (whole < 60) return QObject::tr("%1 s").arg(whole);
    if (whole < 3600) return QObject::tr("%1 min %2 s").arg(whole / 60).arg(whole % 60);
    return QObject::tr("%1 h %2 min").arg(whole / 3600).arg(whole / 60 % 60);
}

}  // namespace

TrainView::TrainView(Document& document, LiveRun& run)
    : document_(document),
      run_(run),
      status_(paragraph()),
      epoch_(new Figure(tr("Epoch"))),
      loss_(new Figure(tr("Validation loss"))),
      metric_(new Figure({})),
      speed_(new Figure(tr("Samples a second"))),
      timeLeft_(new Figure(tr("Time left"))),
      lossPlot_(new CurvePlot),
      metricPlot_(new CurvePlot) {
    status_->setObjectName("runStatus");
    auto* figures = new QHBoxLayout;
    for (Figure* figure : {epoch_, loss_, metric_, speed_, timeLeft_}) figures->addWidget(figure);
    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 16, 20, 12);
    main->setSpacing(10);
    main->addLayout(figures);
    main->addWidget(new CautionLabel(run));
    main->addWidget(lossPlot_, 1);
    main->addWidget(metricPlot_, 1);
    main->addWidget(status_);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(new TrainingPanel(document));

    connect(&run, &LiveRun::replaced, this, &TrainView::reset);
    connect(&run, &LiveRun::changed, this, &TrainView::refresh);
    connect(&document, &Document::changed, this, [this] {
        if (run_.status().state != RunState::None) return;
        reset();
        refresh();
    });
}

void TrainView::reset() {
    const Dataset* dataset = document_.data().dataset.get();
    const Schema& schema =
        run_.folder().empty() && dataset != nullptr ? dataset->binding.schema : run_.schema();
    const QString metric = caption(metricName(schema));
    lossPlot_->reset(tr("Loss"), false);
    metricPlot_->reset(metric, schema.target.isClass());
    metric_->setCaption(tr("Validation %1").arg(schema.target.isClass() ? metric.toLower() : metric));
    pointsShown_ = epochsShown_ = 0;
}

void TrainView::refresh() {
    showFigures();
    status_->setText(statusText());
    setRole(*status_, run_.status().state == RunState::Failed ? "error" : "muted");
    const bool grown = pointsShown_ < run_.points().size() || epochsShown_ < run_.epochs().size();
    if (!grown && pointsShown_ > 0) return;
    const auto plot = [this](Curve curve, double epoch, const Score& score) {
        lossPlot_->add(curve, epoch, score.loss);
        metricPlot_->add(curve, epoch, score.metric);
    };
    for (; pointsShown_ < run_.points().size(); ++pointsShown_) {
        plot(Curve::Training, run_.points()[pointsShown_].epoch, run_.points()[pointsShown_].score);
    }
    for (; epochsShown_ < run_.epochs().size(); ++epochsShown_) {
        const EpochRecord& record = run_.epochs()[epochsShown_];
        plot(Curve::Validation, static_cast<double>(record.epoch), record.validation);
    }
    const RunStatus& status = run_.status();
    const int64_t epochs = status.totalSteps > 0 ? status.totalSteps / status.stepsPerEpoch
                                                 : document_.project().training.options().integer("epochs");
    for (CurvePlot* curves : {lossPlot_, metricPlot_}) curves->redraw(static_cast<double>(epochs));
}

void TrainView::showFigures() {
    const RunStatus& status = run_.status();
    const Score latest = run_.epochs().empty() ? Score() : run_.epochs().back().validation;
    const int64_t epoch = (status.step + status.stepsPerEpoch - 1) / status.stepsPerEpoch;
    epoch_->setValue(status.step > 0 ? tr("%1 of %2").arg(epoch).arg(status.totalSteps / status.stepsPerEpoch)
                                     : QString());
    loss_->setValue(latest.samples > 0 ? QString::number(latest.loss, 'g', 4) : QString());
    metric_->setValue(latest.samples > 0 ? text(metricText(latest.metric, run_.schema())) : QString());
    speed_->setValue(status.samplesPerSecond > 0 ? QLocale().toString(std::llround(status.samplesPerSecond))
                                                 : QString());
    timeLeft_->setValue(run_.isActive() && status.secondsLeft > 0 ? durationText(status.secondsLeft)
                                                                  : QString());
}

QString TrainView::statusText() const {
    const RunStatus& status = run_.status();
    const QString folder = shortPath(run_.folder());
    switch (status.state) {
    case RunState::None:
        break;
    case RunState::Running:
        return (status.device == "cuda" ? tr("Training on the GPU, into %1") : tr("Training into %1"))
            .arg(folder);
    case RunState::Paused:
        return tr("Paused at step %1, and saved in %2").arg(QString::number(status.step), folder);
    case RunState::Stopped:
        return tr("Stopped at step %1, and saved in %2").arg(QString::number(status.step), folder);
    case RunState::Finished:
        return tr("Finished. Score and export the model under Results. It is saved in %1").arg(folder);
    case RunState::Failed:
        return sentence(text(status.failure));
    }
    return tr("Press Train, and the curves will grow here.");
}

}  // namespace espalier::ui
