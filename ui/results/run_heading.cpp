#include "ui/results/run_heading.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

#include "ui/common/setting_field.h"
#include "ui/document/dialogs.h"
#include "ui/runs/project_runs.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

/// Empty if the project would train this run again.
QString changeSince(const RunRecord& run, const Project& now, const Dataset* dataset) {
    Project then = run.project;
    // A run writes these into its own copy.
    then.training.changes = now.training.changes;
    then.training.startFrom = now.training.startFrom;
    then.data.pinned = now.data.pinned;
    if (then.data.labels != now.data.labels) return QObject::tr("Labels have changed since this run.");
    if (then.data != now.data) return QObject::tr("The data's settings have changed since this run.");
    if (dataset != nullptr && dataset->binding.fingerprint != run.fingerprint)
        return QObject::tr("The data has changed since this run.");
    if (isSameDesign(then, now)) return {};
    then.training = now.training;
    return isSameDesign(then, now) ? QObject::tr("The training settings have changed since this run.")
                                   : QObject::tr("The network has changed since this run.");
}

}  // namespace

RunHeading::RunHeading(const Document& document, LiveRun& run, QAction* train)
    : document_(document),
      run_(run),
      runs_(steadyComboBox()),
      subject_(label({}, "heading")),
      stale_(label({}, "warning")),
      train_(button(tr("Train it as it is now"))) {
    runs_->setAccessibleName(tr("Run shown"));
    runs_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    runs_->setFixedWidth(190);
    subject_->setAccessibleName(tr("What it predicts"));
    subject_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    stale_->setAccessibleName(tr("Out of date"));
    train_->setProperty("fix", true);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->setSpacing(10);
    row->addWidget(runs_);
    row->addWidget(subject_, 1);
    row->addWidget(stale_);
    row->addWidget(train_);
    connect(runs_, &QComboBox::activated, this, &RunHeading::open);
    connect(train_, &QPushButton::clicked, train, &QAction::trigger);
    connect(&run, &LiveRun::replaced, this, &RunHeading::listRuns);
    connect(&run, &LiveRun::stateChanged, this, &RunHeading::listRuns);
    connect(&document, &Document::changed, this, &RunHeading::refresh);
    connect(&document, &Document::dataChanged, this, &RunHeading::refresh);
}

void RunHeading::showEvent(QShowEvent* /*event*/) { listRuns(); }

void RunHeading::listRuns() {
    if (!isVisible()) return;
    folders_ = runsAround(runsHomeOf(document_), run_.folder());
    runs_->clear();
    for (const Path& folder : folders_) {
        RunRecord named{folder};
        try {
            named.notes = readNotes(folder);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): opening the run says what is wrong.
        }
        runs_->addItem(text(named.name()));
    }
    runs_->setCurrentIndex(static_cast<int>(std::ranges::find(folders_, run_.folder()) - folders_.begin()));
    refresh();
}

void RunHeading::refresh() {
    if (!isVisible() || run_.folder().empty()) return;
    runs_->setEnabled(!run_.isActive());
    subject_->setText(tr("predicts %1").arg(targetName(run_.schema())));
    stale_->setText(run_.record().isImported
                        ? QString()
                        : changeSince(run_.record(), document_.project(), document_.data().dataset.get()));
    stale_->setVisible(!stale_->text().isEmpty());
    train_->setVisible(!stale_->text().isEmpty() && !run_.isActive());
}

void RunHeading::open(int index) {
    try {
        if (folders_[index] != run_.folder()) run_.display(readRun(folders_[index]));
    } catch (const Error& error) {
        tell(*window(), sentence(text(error.what())));
        listRuns();
    }
}

}  // namespace espalier::ui
