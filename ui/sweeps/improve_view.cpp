#include "ui/sweeps/improve_view.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>
#include <QTableWidget>

#include "core/base/text.h"
#include "ui/common/widgets.h"
#include "ui/sweeps/trial_plot.h"

namespace espalier::ui {

ImproveView::ImproveView(Document& document, const LiveRun& run)
    : document_(document),
      run_(run),
      seconds_(new QSpinBox),
      start_(button(tr("Improve"))),
      use_(button(tr("Use this design"))),
      progress_(new QProgressBar),
      status_(paragraph()),
      cautions_(paragraph({}, "warning")),
      table_(plainTable({}, tr("Designs"))),
      plot_(new TrialPlot(TrialPlot::Kind::ScoreAgainstSize)) {
    seconds_->setAccessibleName(tr("Seconds to search"));
    seconds_->setRange(1, 100'000);
    seconds_->setSuffix(tr(" s"));
    seconds_->setValue(20);
    start_->setProperty("fix", true);
    use_->setProperty("fix", true);
    status_->setAccessibleName(tr("Search status"));
    progress_->setAccessibleName(tr("Search progress"));
    progress_->setTextVisible(false);
    table_->verticalHeader()->setDefaultSectionSize(28);
    table_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* tools = new QHBoxLayout;
    tools->setSpacing(12);
    for (QWidget* part : std::array<QWidget*, 3>{start_, label(tr("within"), "muted"), seconds_})
        tools->addWidget(part);
    tools->addWidget(status_, 1);
    tools->addWidget(use_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(20, 12, 20, 16);
    layout->setSpacing(10);
    layout->addLayout(tools);
    layout->addWidget(progress_);
    layout->addWidget(cautions_);
    layout->addWidget(inCard(table_), 1);
    layout->addWidget(inCard(plot_), 1);

    connect(start_, &QPushButton::clicked, this,
            [this] { isSearching() ? stopping_->store(true) : start(); });
    connect(use_, &QPushButton::clicked, this, &ImproveView::useDesign);
    connect(table_, &QTableWidget::itemActivated, this, &ImproveView::useDesign);
    connect(table_, &QTableWidget::itemSelectionChanged, this, [this] {
        const QList<QTableWidgetItem*> cells = table_->selectedItems();
        selected_ = cells.empty() ? 0 : table_->item(cells.front()->row(), 0)->text().toLongLong();
        refresh();
    });
    connect(plot_, &TrialPlot::picked, this, [this](qint64 number) {
        selected_ = number;
        fillTable();
    });
    connect(&document, &Document::changed, this, [this] {
        // What was found is kept out of sight, in case the change of the data is undone.
        const Dataset* now = document_.data().dataset.get();
        const bool isOfOtherData =
            dataset_ && (now == nullptr || now->binding.fingerprint != dataset_->binding.fingerprint ||
                         now->binding.split != dataset_->binding.split ||
                         now->binding.schema != dataset_->binding.schema);
        if (isOfOtherData && isSearching()) return reset();
        if (isOfOtherData == setAside_.designs.empty()) {
            std::swap(found_, setAside_);
            fillTable();
        }
    });
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        reset();
        emit refused(sentence(message));
    });
    reset();
}

void ImproveView::reset() {
    *std::exchange(stopping_, std::make_shared<std::atomic<bool>>()) = true;
    job_.cancel();
    dataset_.reset();
    found_ = setAside_ = {};
    selected_ = 0;
    fillTable();
}

void ImproveView::start() {
    if (isSearching()) return;
    if (const QString obstacle = document_.obstacle(); !obstacle.isEmpty())
        return emit refused(tr("The search cannot start: %1").arg(obstacle));
    reset();
    dataset_ = document_.data().dataset;
    found_.secondsLeft = seconds_->value();
    job_.start([this, project = document_.project(), dataset = dataset_, device = run_.device(),
                seconds = found_.secondsLeft, stopping = stopping_](const OnProgress&) {
        const auto showing = [&](const Improvement& found) {
            return [this, stopping, found] {
                if (stopping != stopping_) return;
                found_ = found;
                fillTable();
            };
        };
        return showing(
            improve(project, *dataset, device, seconds,
                    {[&] { return stopping->load(); },
                     [&](const Improvement& found) { QMetaObject::invokeMethod(this, showing(found)); }}));
    });
    refresh();
}

const Design* ImproveView::chosen() const {
    const auto found = std::ranges::find(found_.designs, selected_, &Design::number);
    return found != found_.designs.end() ? &*found
           : found_.designs.empty()      ? nullptr
                                         : &found_.designs.front();
}

QString ImproveView::statusText() const {
    const QString tried = text(counted(std::ssize(found_.designs), "design"));
    if (isSearching()) return tr("%1 tried. %2 left at most.").arg(tried, durationText(found_.secondsLeft));
    if (found_.designs.empty())
        return tr("It tries other widths, depths, regularisation and rates, and shows the best design for "
                  "each size.");
    return tr("The best for each size, of %1, by their %3 on %2. The best of many is partly lucky, so score "
              "it on the "
              "test set.")
        .arg(tried, text(counted(found_.designs.front().validation.samples, "validation sample")),
             text(document_.project().training.options().word("monitor")));
}

void ImproveView::refresh() {
    start_->setText(isSearching() ? tr("Stop searching") : tr("Improve"));
    start_->setAccessibleName(start_->text());
    seconds_->setEnabled(!isSearching());
    progress_->setVisible(isSearching());
    progress_->setValue(qRound(100 - 100 * found_.secondsLeft / seconds_->value()));
    status_->setText(statusText());
    use_->setEnabled(chosen() != nullptr);
    std::vector<TrialPlot::Point> points;
    for (const Design& design : found_.designs) {
        if (std::isfinite(design.validation.metric))
            points.push_back({design.number, design.parameters, design.validation.metric});
    }
    plot_->display(points, found_.metric != nullptr ? *found_.metric : Metric(),
                   chosen() != nullptr ? chosen()->number : 0);
}

void ImproveView::fillTable() {
    std::vector<Design> designs = found_.bestForEachSize();
    if (chosen() != nullptr && std::ranges::count(designs, chosen()->number, &Design::number) == 0)
        designs.push_back(*chosen());
    const QStringList headings{
        tr("Design"),
        tr("Parameters"),
        tr("Validation loss"),
        tr("Validation %1").arg(found_.metric != nullptr ? text(found_.metric->title) : tr("score")),
        tr("Beside design 1"),
        tr("Changes")};
    const QSignalBlocker quiet(table_);
    table_->setColumnCount(static_cast<int>(headings.size()));
    table_->setHorizontalHeaderLabels(headings);
    table_->setRowCount(static_cast<int>(designs.size()));
    for (int row = 0; const Design& design : designs) {
        const QStringList cells{QString::number(design.number),
                                countText(design.parameters),
                                numberText(design.validation.loss),
                                text(found_.metric->text(design.validation.metric)),
                                text(design.remark()),
                                text(design.variation.text())};
        for (int column = 0; column < cells.size(); ++column)
            table_->setItem(row, column, new QTableWidgetItem(cells[column]));
        if (design.number == chosen()->number) table_->selectRow(row);
        ++row;
    }
    for (int column = 0; column + 1 < headings.size(); ++column)
        table_->setColumnWidth(column, std::array{72, 110, 130, 160, 200}[column]);
    QStringList cautions;
    for (const std::string& caution : found_.cautions) cautions << sentence(text(caution));
    cautions_->setText(cautions.join('\n'));
    cautions_->setVisible(!cautions.empty());
    refresh();
}

void ImproveView::useDesign() {
    const Design design = *chosen();
    const Project improved = found_.projectOf(design);
    document_.edit(tr("use design %1").arg(design.number), [&](Project& project) {
        static_cast<Fragment&>(project) = improved;
        project.training = improved.training;
    });
    emit designUsed(
        tr("The project now has design %1: %2.").arg(design.number).arg(text(design.variation.text())));
}

}  // namespace espalier::ui
