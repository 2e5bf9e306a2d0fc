#include "ui/data/data_view.h"

#include <QHBoxLayout>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QShortcut>
#include <set>

#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "ui/data/cell_table.h"
#include "ui/data/class_balance.h"
#include "ui/data/data_panel.h"
#include "ui/data/forecast_offer.h"
#include "ui/data/pictures_page.h"
#include "ui/data/pretrained_offer.h"
#include "ui/data/recordings_page.h"
#include "ui/data/sample_parts.h"
#include "ui/data/target_question.h"
#include "ui/document/sample_edits.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {
namespace {

QString taskText(const Dataset& dataset) {
    const Schema& schema = dataset.binding.schema;
    const QString inputs = text(schema.inputs.front().kind().description(schema.inputs.front()));
    if (schema.target.isAnomaly()) return QObject::tr("Finding anomalies, from %1.").arg(inputs);
    if (schema.target.shape.empty())
        return QObject::tr("No target: the network rebuilds its %1.").arg(inputs);
    QStringList heads;
    for (const TargetSchema* target : schema.targets()) {
        const std::string names = schema.furtherTargets.empty() ? listed(dataset.summary.targets)
                                  : target->columns.size() > 1  ? listed(target->valueNames())
                                                                : inQuotes(target->name());
        heads << text(target->task->name() + (dataset.summary.columns.empty() ? "" : " of " + names)) +
                     pageOf(*target).targetText(*target);
    }
    return QObject::tr("%1, from %2.")
        .arg(text(capitalised(heads.join(QObject::tr(", and ")).toStdString())), inputs);
}

/// For data that is neither a table nor pictures.
QString fieldsText(const Schema& schema) {
    QStringList lines;
    for (const InputSchema& field : schema.inputs) {
        const QString content = field.traits().vocabulary > 0
                                    ? QObject::tr("indices below %1, up to %2 in a sample")
                                          .arg(field.traits().vocabulary)
                                          .arg(field.shape[0])
                                    : shapeText(field.shape);
        lines << QObject::tr("Field %1: %2").arg(text(inQuotes(field.name)), content);
    }
    return lines.join("\n\n");
}

QString titleOf(const DataSpec& spec) {
    const auto title = spec.kind.empty() ? nullptr : dataKind(spec).title;
    return title != nullptr ? text(title(spec)) : shortPath(spec.path);
}

}  // namespace

DataView::DataView(Document& document, LiveRun& run)
    : document_(document),
      counts_{new Figure(tr("Samples")), new Figure(tr("Training")), new Figure(tr("Validation")),
              new Figure(tr("Test"))},
      balance_(new ClassBalance),
      problems_(new QListWidget),
      pictures_(new PicturesPage(document, run)),
      offer_(new PretrainedOffer(document)),
      panel_(new DataPanel(document)) {
    problems_->setAccessibleName(tr("Notes on the data"));
    problems_->setObjectName("audit");
    auto* figures = new QHBoxLayout;
    for (Figure* count : counts_) figures->addWidget(count, 2);
    counts_[1]->setKey("training");
    counts_[2]->setKey("validation");
    figures->addWidget(balance_, 6);

    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 14, 20, 16);
    main->setSpacing(10);
    main->addLayout(makeHeading());
    main->addWidget(new TargetQuestion(document));
    main->addWidget(new ForecastOffer(document));
    main->addWidget(offer_);
    main->addLayout(figures);
    main->addWidget(problems_);
    main->addWidget(makeSamples(), 1);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(panel_);

    connect(&document, &Document::dataChanged, this, &DataView::refresh);
}

Annotator& DataView::annotator() { return pictures_->annotator(); }

QLayout* DataView::makeHeading() {
    title_ = paragraph({}, "title");
    subtitle_ = paragraph();
    progress_ = new QProgressBar;
    progress_->setAccessibleName(tr("Reading progress"));
    progress_->setTextVisible(false);
    progress_->setFixedWidth(180);
    cancel_ = button(tr("Cancel"));
    readAgain_ = button(tr("Read again"));
    exclude_ = button(tr("Exclude"));
    exclude_->setToolTip(ui::toolTip(tr("Leaves the selected samples out, or takes them back in (Delete).")));
    connect(&document_, &Document::loadProgressed, progress_,
            [this](double share) { progress_->setValue(qRound(100 * share)); });
    connect(cancel_, &QPushButton::clicked, &document_, &Document::cancelLoading);
    connect(readAgain_, &QPushButton::clicked, this,
            [this] { document_.editData(tr("read the data again"), document_.project().data); });
    connect(exclude_, &QPushButton::clicked, this, &DataView::toggleExclusionOfRows);

    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addWidget(title_);
    words->addWidget(subtitle_);
    auto* heading = new QHBoxLayout;
    heading->addLayout(words, 1);
    for (QWidget* widget : std::array<QWidget*, 4>{progress_, cancel_, exclude_, readAgain_})
        heading->addWidget(widget);
    return heading;
}

QWidget* DataView::makeSamples() {
    cells_ = new CellTable;
    recordings_ = new RecordingsPage;
    connect(recordings_, &RecordingsPage::choiceChanged, this, &DataView::showChoice);

    fields_ = label({}, "muted");
    fields_->setAlignment(Qt::AlignCenter);
    connect(cells_, &CellTable::choiceChanged, this, &DataView::showChoice);

    QFrame* card = frame("card");
    new QShortcut(QKeySequence::Delete, cells_, exclude_, &QPushButton::click,
                  Qt::WidgetWithChildrenShortcut);
    auto* layout = new QVBoxLayout(card);

    for (QWidget* view : std::array<QWidget*, 4>{cells_, pictures_, recordings_, fields_})
        layout->addWidget(view, 1);
    return card;
}

void DataView::refresh() {
    const DataSpec& spec = document_.wantedData();
    const LoadedData& loaded = document_.data();
    const Dataset* dataset = loaded.dataset.get();
    const bool loading = document_.isLoading();
    title_->setText(titleOf(spec));
    subtitle_->setText(loading              ? tr("Reading…")
                       : dataset != nullptr ? taskText(*dataset)
                       : loaded.summary.pictures && !loaded.summary.labelColumn
                           ? tr("These pictures have no labels yet. Give them classes, masks or boxes below.")
                           : tr("This data cannot be used yet."));
    progress_->setValue(0);
    progress_->setVisible(loading);
    cancel_->setVisible(loading);
    readAgain_->setVisible(!loading && !spec.path.empty());
    const bool pictures = loaded.pictures().has_value();
    exclude_->setVisible(!loading && loaded.summary.table != nullptr && !pictures);
    panel_->refresh();
    if (loading && loaded.spec.path == spec.path && loaded.summary.samples > 0) return;

    showCounts();
    const bool lacksEncoding = dataset == nullptr && !loaded.encodings.empty() && loaded.summary.samples == 0;
    showProblems(*problems_, !lacksEncoding ? loaded.summary.problems
                                            : std::vector<Problem>{
                                                  {Problem::Severity::Error,
                                                   tr("This file's text is not in UTF-8. Under Encoding, on "
                                                      "the right, choose the line that reads correctly.")
                                                       .toStdString()}});
    pictures_->setVisible(pictures);
    cells_->setVisible(!loaded.summary.columns.empty());
    recordings_->display(loaded);
    fields_->setVisible(!pictures && recordings_->isHidden() && loaded.summary.columns.empty());
    fields_->setText(dataset != nullptr ? fieldsText(dataset->binding.schema) : QString());
    cells_->display(loaded);
    showChoice();
}

void DataView::showCounts() {
    const LoadedData& loaded = document_.data();
    const Dataset* dataset = loaded.dataset.get();
    const auto show = [&](size_t index, int64_t count) { counts_[index]->setValue(countText(count)); };
    for (Figure* count : counts_) count->setValue({});
    if (loaded.summary.samples > 0)
        show(0,
             loaded.summary.samples + (dataset != nullptr && dataset->ownTest ? dataset->ownTest->count : 0));
    balance_->display(dataset);
    if (dataset == nullptr) return;
    show(1, dataset->binding.split.trainingSamples());
    show(2, std::ssize(dataset->binding.split.validation));
    show(3, std::ssize(dataset->testRows()));
}

Rows DataView::selectedSamples() const {
    return recordings_->isHidden() ? cells_->selectedSamples() : recordings_->selectedSamples();
}

void DataView::showChoice() {
    const Rows rows = selectedSamples();
    exclude_->setEnabled(!rows.empty());
    exclude_->setText(
        !rows.empty() && std::ranges::includes(excludedSamples(document_), std::set(rows.begin(), rows.end()))
            ? tr("Include")
            : tr("Exclude"));
    panel_->showColumn(cells_->currentColumnName());
}

void DataView::toggleExclusionOfRows() {
    if (document_.isLoading()) return;
    DataSpec spec = document_.wantedData();
    // The rows that are shown may no longer be where they were.
    if (document_.dataChangedOnDisk()) return document_.editData(tr("read the data again"), spec);
    const DataSummary& summary = document_.data().summary;
    spec.exclude = summary.exclude;
    const bool includes = toggleInList(spec, summary.excludedRows, *summary.table, selectedSamples());
    document_.editData(includes ? tr("include samples") : tr("exclude samples"), spec);
}

}  // namespace espalier::ui
