#include "ui/training/runs_page.h"

#include <QComboBox>
#include <QDateTime>
#include <QGridLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>
#include <set>

#include "core/base/random.h"
#include "ui/common/theme.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/runs/project_runs.h"
#include "ui/tasks/task_page.h"
#include "ui/training/run_charts.h"
#include "ui/training/run_dialogs.h"

namespace espalier::ui {
namespace {

enum Role { KeyRole = Qt::UserRole, EntryRole };

/// Sorts by a number, whatever it shows.
class Cell : public QTableWidgetItem {
public:
    Cell(const QString& words, double key) : QTableWidgetItem(words) {
        QTableWidgetItem::setData(KeyRole, std::isnan(key) ? HUGE_VAL : key);
    }
    bool operator<(const QTableWidgetItem& other) const override {
        return data(KeyRole).toDouble() < other.data(KeyRole).toDouble();
    }
};

QString nameOf(const RunRecord& run) { return text(run.name()); }

/// Scores can be compared only if they are the same figure, of the same target, on the same samples.
auto kindOf(const RunRecord& run) {
    return std::tuple(run.schema.metric().title, targetName(run.schema), run.fingerprint,
                      // A sweep scores its trials on the same samples, though their windows may differ.
                      run.folder.filename().native().starts_with("trial-") &&
                              run.project.data.offers("window") &&
                              run.project.data.options()["window"] != Value(int64_t{0})
                          ? hashBytes(run.folder.parent_path().native())
                          : run.splitKey);
}
using ScoreKind = decltype(kindOf({}));

QStringList headingsOf(const std::vector<ScoreKind>& kinds) {
    QStringList headings{QObject::tr("Run"), QObject::tr("State"), QObject::tr("Epochs")};
    if (kinds.size() == 1) headings << QObject::tr("Validation loss");
    QStringList scores;
    for (const ScoreKind& kind : kinds) {
        scores
            << (kinds.size() == 1
                    ? QObject::tr("Validation %1").arg(text(std::get<0>(kind)))
                    : QObject::tr("%1 of %2").arg(text(capitalised(std::get<0>(kind))), std::get<1>(kind)));
        const qsizetype alike = scores.count(scores.back());
        headings << scores.back() + (alike > 1 ? QObject::tr(", other samples (%1)").arg(alike) : QString());
    }
    return headings << QObject::tr("Time") << QObject::tr("Saved") << QObject::tr("Note");
}

QList<Cell*> cellsOf(const RunRecord& run, const std::vector<ScoreKind>& kinds) {
    const Score best = run.progress.bestScore();
    const auto saved = std::chrono::duration_cast<std::chrono::seconds>(
                           std::chrono::file_clock::to_sys(run.saved).time_since_epoch())
                           .count();
    const int state = run.isLive ? 0 : run.isFinished() ? 1 : 2;
    const auto epochs = static_cast<double>(run.progress.history.size());
    QList<Cell*> cells{
        new Cell(std::array{QObject::tr("training"), QObject::tr("finished"), QObject::tr("stopped")}[state],
                 state),
        new Cell(numberText(epochs), epochs)};
    if (kinds.size() == 1) cells << new Cell(best.samples > 0 ? numberText(best.loss) : "–", best.loss);
    const QString score = text(run.schema.metric().text(best.metric)) +
                          (run.progress.cautions.empty() ? "" : QObject::tr(", perhaps too good"));
    for (const ScoreKind& kind : kinds)
        cells << (kind == kindOf(run) ? new Cell(score, best.metric) : new Cell({}, NAN));
    return cells << new Cell(durationText(run.progress.seconds), run.progress.seconds)
                 << new Cell(QDateTime::fromSecsSinceEpoch(saved).toString("yyyy-MM-dd HH:mm"),
                             static_cast<double>(saved))
                 << new Cell(text(run.notes.note).simplified(), 0);
}

QIcon swatchOf(int colour) {
    QPixmap swatch(10, 10);
    swatch.fill(theme::colours().ofSeries(colour));
    return swatch;
}

}  // namespace

RunsPage::RunsPage(Document& document, LiveRun& run)
    : document_(document),
      run_(run),
      list_(plainTable(headingsOf({}), tr("Runs"))),
      differences_(plainTable({}, tr("Differences"))),
      figure_(new QComboBox),
      plot_(new CurvePlot(document)),
      hint_(paragraph()),
      open_(button(tr("Open"))),
      take_(button(tr("Take its design"))),
      rename_(button(tr("Name..."))),
      delete_(button(tr("Delete"))) {
    take_->setToolTip(tr("Gives the project this run's network, preprocessing and training settings"));
    rename_->setToolTip(tr("Gives the run a name and a note"));
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list_->horizontalHeader()->setObjectName("sortable");
    list_->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list_->horizontalHeader()->setMinimumSectionSize(72);
    list_->horizontalHeader()->setMaximumSectionSize(260);
    list_->horizontalHeader()->setSortIndicator(0, Qt::DescendingOrder);
    for (QTableWidget* table : {list_, differences_}) table->verticalHeader()->setDefaultSectionSize(26);
    differences_->setSelectionMode(QAbstractItemView::NoSelection);
    differences_->horizontalHeader()->setMaximumSectionSize(200);
    figure_->setAccessibleName(tr("Compared"));
    figure_->addItems(
        {tr("Validation loss"), tr("Validation score"), tr("Learning rate"), tr("Training loss")});
    auto* tools = new QHBoxLayout;
    tools->addWidget(figure_);
    tools->addWidget(hint_, 1);
    tools->addWidget(open_);
    tools->addWidget(take_);
    tools->addWidget(rename_);
    tools->addWidget(delete_);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(4, 0, 4, 0);
    layout->addWidget(list_, 0, 0, 1, 2);
    layout->addLayout(tools, 1, 0, 1, 2);
    layout->addWidget(plot_, 2, 0);
    layout->addWidget(differences_, 2, 1);
    for (QWidget* part : std::array<QWidget*, 3>{list_, plot_, differences_})
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    layout->setColumnStretch(0, 1);
    layout->setColumnStretch(1, 1);
    layout->setRowStretch(0, 2);
    layout->setRowStretch(2, 3);

    connect(list_, &QTableWidget::itemSelectionChanged, this, &RunsPage::compare);
    connect(list_, &QTableWidget::itemActivated, this, &RunsPage::open);
    connect(figure_, &QComboBox::currentIndexChanged, this, &RunsPage::compare);
    connect(open_, &QPushButton::clicked, this, &RunsPage::open);
    connect(rename_, &QPushButton::clicked, this,
            [this] { change([this] { nameRun(*window(), *selected().front(), run_); }); });
    connect(delete_, &QPushButton::clicked, this, [this] {
        std::vector<Path> folders;
        for (const RunRecord* chosen : selected()) folders.push_back(chosen->folder);
        change([&] { deleteRuns(*window(), folders, document_, run_); });
    });
    connect(take_, &QPushButton::clicked, this, &RunsPage::takeSettings);
    connect(&document, &Document::opened, this, [this] { fillList({}); });
    connect(&run, &LiveRun::stateChanged, this, &RunsPage::reload);
    connect(&timer_, &QTimer::timeout, this, [this] {
        if (!reader_.isRunning()) reload();
    });
    timer_.start(2000);
}

void RunsPage::change(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        tell(*window(), sentence(text(error.what())));
    }
    for (Entry& entry : entries_) entry.record.saved = {};  // So that each is read again.
    reload();
}

void RunsPage::showEvent(QShowEvent* /*event*/) { reload(); }

void RunsPage::reload() {
    if (!isVisible()) return;
    std::map<Path, std::filesystem::file_time_type> known;
    for (const Entry& entry : entries_) {
        if (!entry.record.isLive) known[entry.record.folder] = entry.record.saved;
    }
    reader_.start(
        [this, known, own = runsHomeOf(document_), shown = run_.folder()](const OnProgress& onProgress) {
            const std::vector<Path> folders = runsAround(own, shown);
            std::vector<Entry> entries;
            std::set<Path> unchanged;
            for (const Path& folder : folders) {
                onProgress(0);
                Entry& entry = entries.emplace_back(Entry{{folder}});
                try {
                    if (known.contains(folder) && known.at(folder) == timeOfLastSave(folder)) {
                        unchanged.insert(folder);
                    } else {
                        entry.record = readRun(folder);
                    }
                } catch (const std::exception& error) {
                    entry.fault = sentence(text(error.what()));
                }
            }
            return [this, entries = std::move(entries), unchanged]() mutable {
                if (unchanged.size() == entries_.size() && unchanged.size() == entries.size())
                    return compare();
                for (Entry& entry : entries) {
                    if (unchanged.contains(entry.record.folder))
                        entry = *std::ranges::find(entries_, entry.record.folder,
                                                   [](const Entry& old) { return old.record.folder; });
                }
                fillList(std::move(entries));
            };
        });
}

void RunsPage::fillList(std::vector<Entry> entries) {
    reader_.cancel();
    std::set<Path> chosen;
    for (const RunRecord* run : selected()) chosen.insert(run->folder);
    if (chosen.empty()) chosen.insert(run_.folder());
    const QSignalBlocker quiet(list_);
    entries_ = std::move(entries);
    list_->setSortingEnabled(false);
    list_->clearContents();
    std::vector<ScoreKind> kinds;
    for (const Entry& entry : entries_) {
        if (entry.fault.isEmpty() && std::ranges::count(kinds, kindOf(entry.record)) == 0)
            kinds.push_back(kindOf(entry.record));
    }
    list_->setColumnCount(static_cast<int>(headingsOf(kinds).size()));
    list_->setHorizontalHeaderLabels(headingsOf(kinds));
    list_->setRowCount(static_cast<int>(entries_.size()));
    for (int row = 0; row < list_->rowCount(); ++row) {
        const Entry& entry = entries_[row];
        QList<Cell*> cells{new Cell(nameOf(entry.record), row)};
        cells << (entry.fault.isEmpty() ? cellsOf(entry.record, kinds)
                                        : QList{new Cell(tr("unreadable"), HUGE_VAL)});
        cells.front()->setData(EntryRole, row);
        for (int column = 0; column < cells.size(); ++column) {
            cells[column]->setToolTip(ui::toolTip(!entry.fault.isEmpty() ? entry.fault
                                                  : column == 0          ? shortPath(entry.record.folder)
                                                                         : cells[column]->text()));
            list_->setItem(row, column, cells[column]);
        }
        if (chosen.contains(entry.record.folder))
            list_->setRangeSelected({row, 0, row, list_->columnCount() - 1}, true);
    }
    list_->setSortingEnabled(true);
    compare();
}

std::vector<const RunRecord*> RunsPage::selected() const {
    std::vector<const RunRecord*> runs;
    for (const QModelIndex& row : list_->selectionModel()->selectedRows()) {
        if (const Entry& entry = entries_[row.data(EntryRole).toInt()]; entry.fault.isEmpty())
            runs.push_back(&entry.record);
    }
    std::ranges::sort(runs);
    return runs;
}

void RunsPage::compare() {
    const std::vector<const RunRecord*> runs = selected();
    const auto figure = static_cast<Plotted>(figure_->currentIndex() % 3);
    const bool isValidation = figure_->currentIndex() < 2;
    Chart chart = emptyChart(runs.empty() ? run_.schema() : runs.front()->schema, figure, {});
    for (const RunRecord* run : runs) {
        // Scores of different targets cannot share an axis.
        const bool fits =
            figure == Plotted::Rate || (run->schema.metric().name == runs.front()->schema.metric().name &&
                                        targetName(run->schema) == targetName(runs.front()->schema));
        chart.series.push_back(
            {nameOf(*run), static_cast<int>(chart.series.size()), Series::Style::Marked,
             fits ? (isValidation ? validationPoints : trainingPoints)(*run, figure, Across::Epoch)
                  : std::vector<QPointF>()});
    }
    plot_->display(std::move(chart));
    showDifferences(runs);
    hint_->setText(entries_.empty()  ? tr("Each run of this project will be listed here.")
                   : runs.size() < 2 ? tr("Select several, with Ctrl or Shift, to compare them.")
                   : differences_->rowCount() == 0 ? tr("They have the same network, settings and split.")
                                                   : QString());
    open_->setEnabled(runs.size() == 1 && !run_.isActive());
    take_->setEnabled(runs.size() == 1);
    rename_->setEnabled(runs.size() == 1);
    delete_->setEnabled(!runs.empty());
}

void RunsPage::showDifferences(const std::vector<const RunRecord*>& runs) {
    const std::vector<SettingDifference> differences = differencesAmong(runs);
    differences_->setColumnCount(static_cast<int>(runs.size()) + 1);
    differences_->setRowCount(static_cast<int>(differences.size()));
    differences_->setHorizontalHeaderItem(0, new QTableWidgetItem(tr("What differs")));
    for (int index = 0; index < std::ssize(runs); ++index)
        differences_->setHorizontalHeaderItem(index + 1,
                                              new QTableWidgetItem(swatchOf(index), nameOf(*runs[index])));
    for (int row = 0; row < differences_->rowCount(); ++row) {
        for (int column = 0; column < differences_->columnCount(); ++column) {
            const QString words = column == 0 ? keyCaption(differences[row].key)
                                              : text(differences[row].values[column - 1])
                                                    .left(400)
                                                    .remove(QRegularExpression(R"([\[\]{}"])"));
            differences_->setItem(row, column, new QTableWidgetItem(words.isEmpty() ? "–" : words));
            differences_->item(row, column)->setToolTip(ui::toolTip(words));
        }
    }
    differences_->resizeColumnsToContents();
}

void RunsPage::open() {
    if (!open_->isEnabled()) return;
    run_.display(*selected().front());
    emit runOpened();
}

void RunsPage::takeSettings() {
    const RunRecord run = *selected().front();
    document_.edit(tr("take the settings of %1").arg(nameOf(run)), [&](Project& project) {
        static_cast<Fragment&>(project) = static_cast<const Fragment&>(run.project);
        project.training = run.project.training;
        // How the data is prepared is part of a design, as it is of a sweep.
        for (const Setting& setting : project.data.kind == run.project.data.kind
                                          ? dataSettings(project.data.kind)
                                          : std::vector<Setting>()) {
            if (!canBeSwept("data." + setting.name) || project.data.targets != run.project.data.targets)
                continue;
            project.data.settings.erase(setting.name);
            if (const auto own = run.project.data.settings.find(setting.name);
                own != run.project.data.settings.end())
                project.data.settings.insert(*own);
        }
        if (project.data.kind == run.project.data.kind) project.data.augment = run.project.data.augment;
    });
}

}  // namespace espalier::ui
