#include "ui/training/train_view.h"

#include <QHBoxLayout>
#include <QLocale>
#include <QTabWidget>

#include "ui/inspector/training_panel.h"
#include "ui/runs/caution_label.h"
#include "ui/tasks/task_page.h"
#include "ui/training/curves_page.h"
#include "ui/training/layers_page.h"
#include "ui/training/predictions_page.h"
#include "ui/training/rate_page.h"
#include "ui/training/run_controls.h"
#include "ui/training/runs_page.h"
#include "ui/training/time_controls.h"

namespace espalier::ui {

TrainView::TrainView(Document& document, LiveRun& run, const RunActions& actions)
    : document_(document),
      run_(run),
      status_(paragraph()),
      epoch_(new Figure(tr("Epoch"))),
      loss_(new Figure(tr("Validation loss"))),
      metric_(new Figure({})),
      speed_(new Figure(tr("Samples a second"))),
      timeLeft_(new Figure(tr("Time left"))),
      pages_(new QTabWidget) {
    status_->setObjectName("runStatus");
    auto* figures = new QHBoxLayout;
    for (Figure* figure : {epoch_, loss_, metric_, speed_, timeLeft_}) figures->addWidget(figure);
    auto* controls = new RunControls(run, actions);
    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 12, 20, 8);
    main->setSpacing(6);
    main->addLayout(figures);
    main->addWidget(new CautionLabel(run));
    main->addWidget(makePages(actions), 1);
    auto* time = new TimeControls(run);
    main->addWidget(time);
    main->addWidget(controls);
    main->addWidget(status_);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(new TrainingPanel(document));

    connect(time, &TimeControls::refused, this, &TrainView::refused);
    connect(time, &TimeControls::replayed, this, [this] {
        if (pages_->currentIndex() != static_cast<int>(Page::Layers)) turnTo(Page::Predictions);
    });
    connect(controls, &RunControls::refused, this, &TrainView::refused);
    connect(&run, &LiveRun::changed, this, &TrainView::refresh);
    connect(&document, &Document::dataChanged, this, &TrainView::refresh);
}

QWidget* TrainView::makePages(const RunActions& actions) {
    auto* runs = new RunsPage(document_, run_);
    auto* rate = new RatePage(document_, run_);
    pages_->addTab(new CurvesPage(document_, run_), tr("Curves"));
    pages_->addTab(new LayersPage(run_), tr("Layers"));
    pages_->addTab(new PredictionsPage(run_), tr("Predictions"));
    pages_->addTab(runs, tr("Runs"));
    pages_->addTab(rate, tr("Rate finder"));
    connect(runs, &RunsPage::runOpened, this, [this] { turnTo(Page::Curves); });
    connect(&run_, &LiveRun::replaced, this, [this, rate] {
        if (pages_->currentWidget() == rate) turnTo(Page::Curves);
    });
    // Later, so that a field that is being typed in has taken effect.
    connect(
        actions.findRate, &QAction::triggered, this,
        [this, rate] {
            turnTo(Page::Rate);
            rate->find();
        },
        Qt::QueuedConnection);
    return cardOf(pages_);
}

void TrainView::turnTo(Page page) { pages_->setCurrentIndex(static_cast<int>(page)); }

void TrainView::refresh() {
    const RunStatus& status = run_.status();
    const Dataset* dataset = document_.data().dataset.get();
    const Schema& schema =
        run_.folder().empty() && dataset != nullptr ? dataset->binding.schema : run_.schema();
    // Of the weights that Results shows and that are exported.
    const bool hasBest = status.bestEpoch > 0 && status.bestEpoch <= std::ssize(run_.epochs());
    const Score best = hasBest ? run_.record().progress.bestScore() : Score();
    for (Figure* figure : {loss_, metric_})
        figure->setNote(best.samples > 0 ? tr("at the best epoch, %1").arg(countText(status.bestEpoch))
                                         : QString());
    epoch_->setNote(text(run_.record().name()));
    for (Figure* figure : {speed_, timeLeft_}) figure->setNote({});
    const int64_t epoch = (status.step + status.stepsPerEpoch - 1) / status.stepsPerEpoch;
    const int64_t epochs = status.totalSteps / status.stepsPerEpoch;
    const bool fits = epochs < 1000;
    epoch_->setCaption(fits ? tr("Epoch") : tr("Epoch, of %1").arg(epochs));
    epoch_->setValue(status.step == 0 ? QString()
                     : fits           ? tr("%1 of %2").arg(epoch).arg(epochs)
                                      : QString::number(epoch));
    loss_->setValue(best.samples > 0 ? numberText(best.loss) : QString());
    metric_->setCaption(tr("Validation %1").arg(text(schema.metric().title)));
    metric_->setValue(best.samples > 0 ? text(schema.metric().text(best.metric)) : QString());
    speed_->setValue(status.samplesPerSecond > 0 ? countText(std::llround(status.samplesPerSecond))
                                                 : QString());
    const bool isGoing = run_.isActive() || status.state == RunState::Followed;
    timeLeft_->setValue(isGoing && status.secondsLeft > 0 ? durationText(status.secondsLeft) : QString());
    status_->setText((text(status.deviceReason) + ' ' + statusText()).trimmed());
    setRole(*status_, status.state == RunState::Failed ? "error" : "muted");
}

QString TrainView::statusText() const {
    const RunStatus& status = run_.status();
    const QString folder = shortPath(run_.folder());
    switch (status.state) {
    case RunState::None:
        break;
    case RunState::Running:
        if (status.precomputed)
            return tr("Running the frozen layers once on each sample… %1%. The epochs will be quick.")
                .arg(qRound(100 * *status.precomputed));
        return (status.device == DeviceType::Cuda ? tr("Training on the GPU, into %1")
                                                  : tr("Training into %1"))
            .arg(folder);
    case RunState::Paused:
        return tr("Paused at step %1, and saved in %2").arg(countText(status.step), folder);
    case RunState::Stopped:
        return tr("Stopped at step %1, and saved in %2").arg(countText(status.step), folder);
    case RunState::Finished:
        return (run_.record().isImported
                    ? tr("Imported. Try it and export it under Results. It is saved in %1")
                : status.step < status.totalSteps
                    ? tr("Finished early, as validation had ceased to improve. See Results. It is saved in "
                         "%1")
                    : tr("Finished. Score and export the model under Results. It is saved in %1"))
            .arg(folder);
    case RunState::Followed:
        return tr("Following %1, which another program is training").arg(folder);
    case RunState::Failed:
        return sentence(text(status.failure));
    }
    return tr("Press Train, and the curves will grow here.");
}

}  // namespace espalier::ui
