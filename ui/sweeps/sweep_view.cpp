#include "ui/sweeps/sweep_view.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QLocale>
#include <QProgressBar>
#include <QPushButton>
#include <QTableWidget>

#include "ui/sweeps/sweep_panel.h"

namespace espalier::ui {

SweepView::SweepView(Document& document, LiveSweep& sweep, LiveRun& run)
    : document_(document),
      sweep_(sweep),
      run_(run),
      start_(button(tr("Start the sweep"))),
      use_(button(tr("Use these settings"))),
      open_(button(tr("Open its run"))),
      status_(paragraph()),
      cautions_(paragraph({}, "warning")),
      progress_(new QProgressBar),
      table_(plainTable({}, tr("Trials"))),
      plots_{new TrialPlot(TrialPlot::Kind::ParallelCoordinates),
             new TrialPlot(TrialPlot::Kind::ScoreAgainstSize)} {
    start_->setProperty("fix", true);
    status_->setAccessibleName(tr("Sweep status"));
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->verticalHeader()->setDefaultSectionSize(26);
    table_->horizontalHeader()->setMinimumSectionSize(64);
    table_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* tools = new QHBoxLayout;
    tools->setSpacing(12);
    tools->addWidget(start_);
    tools->addWidget(status_, 1);
    tools->addWidget(open_);
    tools->addWidget(use_);
    auto* plots = new QHBoxLayout;
    plots->addWidget(inCard(plots_[0]), 3);
    plots->addWidget(inCard(plots_[1]), 2);
    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 12, 20, 16);
    main->setSpacing(10);
    main->addLayout(tools);
    progress_->setAccessibleName(tr("Sweep progress"));
    progress_->setTextVisible(false);
    main->addWidget(progress_);
    main->addWidget(cautions_);
    main->addWidget(inCard(table_), 1);
    main->addLayout(plots, 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(new SweepPanel(document));

    connect(start_, &QPushButton::clicked, this, &SweepView::startOrStop);
    connect(use_, &QPushButton::clicked, this, &SweepView::useSettings);
    connect(open_, &QPushButton::clicked, this, &SweepView::openRun);
    connect(table_, &QTableWidget::itemSelectionChanged, this, [this] {
        const QList<QTableWidgetItem*> cells = table_->selectedItems();
        selected_ = cells.empty() ? 0 : table_->item(cells.front()->row(), 0)->text().toLongLong();
        showChosen();
    });
    for (TrialPlot* plot : plots_) {
        connect(plot, &TrialPlot::picked, this, [this](qint64 number) {
            selected_ = number;
            fillTable();
            table_->scrollToItem(table_->currentItem());
        });
    }
    connect(&sweep, &LiveSweep::changed, this, &SweepView::fillTable);
    connect(&sweep, &LiveSweep::progressed, this, &SweepView::refresh);
    connect(&document, &Document::changed, this, &SweepView::refresh);
    connect(&run, &LiveRun::stateChanged, this, &SweepView::showChosen);
    fillTable();
}

void SweepView::startOrStop() {
    if (sweep_.isRunning()) return sweep_.stop();
    if (const QString obstacle = document_.obstacle(); !obstacle.isEmpty())
        return emit refused(tr("The sweep cannot start: %1").arg(obstacle));
    if (document_.project().sweep.isEmpty()) return emit improvementWanted();
    if (!sweep_.canResume()) selected_ = 0;
    sweep_.start(run_.device());
}

QString SweepView::statusText() const {
    const SweepResults& results = sweep_.results();
    if (!sweep_.failure().isEmpty()) return sweep_.failure();
    const auto left = std::ranges::count(results.trials, Trial::State::Unfinished, &Trial::state);
    if (sweep_.isRunning()) {
        return results.trials.empty()
                   ? tr("Preparing the trials…")
                   : tr("%1 of %2 trials are still in the race.").arg(left).arg(results.trials.size()) +
                         (sweep_.progress().secondsLeft > 0
                              ? tr(" About %1 left.").arg(durationText(sweep_.progress().secondsLeft))
                              : QString());
    }
    if (results.trials.empty())
        return tr("It trains the network with many settings, and ranks them on the validation set.");
    if (!results.finished) return tr("Stopped, and saved in %1").arg(shortPath(sweep_.folder()));
    if (results.best() == nullptr) return tr("Every trial failed.");
    return tr("Trial %1 is the best. The best of many is partly lucky, so score it on the test set.")
        .arg(results.best()->number);
}

void SweepView::refresh() {
    start_->setText(sweep_.isRunning()   ? tr("Stop the sweep")
                    : sweep_.canResume() ? tr("Resume the sweep")
                                         : tr("Start the sweep"));
    start_->setAccessibleName(start_->text());
    progress_->setVisible(sweep_.isRunning());
    progress_->setValue(qRound(100 * sweep_.progress().share));
    status_->setText(statusText());
    setRole(*status_, sweep_.failure().isEmpty() ? "muted" : "error");
}

void SweepView::fillTable() {
    const SweepResults& results = sweep_.results();
    QStringList headings{tr("Trial")};
    for (const std::string& key : results.keys) headings << keyCaption(key);
    headings << tr("Validation %1").arg(results.metric != nullptr ? text(results.metric->title) : tr("score"))
             << tr("Epochs") << tr("Parameters") << tr("State");
    const QSignalBlocker quiet(table_);
    table_->clearSelection();
    table_->setColumnCount(static_cast<int>(headings.size()));
    table_->setHorizontalHeaderLabels(headings);
    table_->setRowCount(static_cast<int>(results.trials.size()));
    int row = 0;
    for (const Trial* trial : results.ranked()) {
        QStringList cells{QString::number(trial->number)};
        for (const Value& value : trial->values) cells << text(toText(value));
        cells << text(results.scoreText(*trial)) << QString::number(trial->epochs)
              << countText(trial->parameters) << sentence(text(trial->stateText()));
        for (int column = 0; column < cells.size(); ++column)
            table_->setItem(row, column, new QTableWidgetItem(cells[column]));
        if (!trial->failure.empty())
            table_->item(row, table_->columnCount() - 1)->setToolTip(ui::toolTip(cells.back()));
        if (trial->number == selected_) table_->selectRow(row);
        ++row;
    }
    table_->resizeColumnsToContents();
    for (int column = 0; column + 1 < table_->columnCount(); ++column)
        table_->setColumnWidth(column, table_->columnWidth(column) + 16);
    QStringList cautions;
    for (const std::string& caution : results.cautions) cautions << sentence(text(caution));
    cautions_->setText(cautions.join('\n'));
    cautions_->setVisible(!cautions.empty());
    refresh();
    showChosen();
}

const Trial* SweepView::chosen() const {
    const std::vector<Trial>& trials = sweep_.results().trials;
    const auto found = std::ranges::find(trials, selected_, &Trial::number);
    return found != trials.end() ? &*found : sweep_.results().best();
}

void SweepView::showChosen() {
    const Trial* trial = chosen();
    for (TrialPlot* plot : plots_) plot->display(sweep_.results(), trial != nullptr ? trial->number : 0);
    use_->setEnabled(trial != nullptr && !trial->values.empty());
    open_->setEnabled(trial != nullptr && !run_.isActive() &&
                      isRunFolder(runOfTrial(sweep_.folder(), sweep_.project().sweep, trial->number)));
}

void SweepView::useSettings() {
    const Trial trial = *chosen();
    try {
        document_.edit(tr("use the settings of trial %1").arg(trial.number), [&](Project& project) {
            project = withValues(project, sweep_.results().keys, trial.values);
        });
        emit noted(tr("The project now has the settings of trial %1.").arg(trial.number));
    } catch (const Error& error) {
        emit refused(tr("They no longer fit the project: %1").arg(text(error.what())));
    }
}

void SweepView::openRun() {
    try {
        run_.display(readRun(runOfTrial(sweep_.folder(), sweep_.project().sweep, chosen()->number)));
        emit runOpened();
    } catch (const Error& error) {
        emit refused(sentence(text(error.what())));
    }
}

}  // namespace espalier::ui
