#include "ui/results/scene_results.h"

#include <QComboBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QTableWidget>

#include "core/analysis/scene_outcomes.h"
#include "core/tasks/scene_figures.h"
#include "ui/common/widgets.h"
#include "ui/plots/scene_pictures.h"
#include "ui/results/scene_tiles.h"

namespace espalier::ui {
namespace {

enum KindOfError { AllErrors, Misses, FalseAlarms };

}  // namespace

SceneResults::SceneResults()
    : summary_(paragraph({}, "body")),
      legend_(paragraph()),
      table_(plainTable({}, tr("Figures by class"))),
      class_(new QComboBox),
      errors_(new QComboBox),
      wall_(new PictureWall(tr("Worst pictures"))) {
    summary_->setAccessibleName(tr("Figures of all classes"));
    legend_->setAccessibleName(tr("About the worst pictures"));
    class_->setAccessibleName(tr("Class of the errors"));
    class_->setFixedWidth(140);
    errors_->setAccessibleName(tr("Kind of error"));
    errors_->addItems({tr("All errors"), tr("Misses"), tr("False alarms")});
    table_->setSelectionBehavior(QAbstractItemView::SelectItems);
    table_->setSizeAdjustPolicy(QAbstractScrollArea::AdjustToContents);
    table_->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Expanding);
    table_->setToolTip(ui::toolTip(tr("Click a figure for the pictures that are behind it.")));
    auto* choices = new QHBoxLayout;
    choices->addWidget(class_);
    choices->addWidget(errors_);
    choices->addStretch();
    auto* pictures = new QVBoxLayout;
    pictures->addLayout(choices);
    pictures->addWidget(legend_);
    pictures->addWidget(wall_, 1);
    auto* halves = new QHBoxLayout;
    halves->setSpacing(14);
    halves->addWidget(table_);
    halves->addLayout(pictures, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 8, 4, 0);
    layout->addWidget(summary_);
    layout->addLayout(halves, 1);
    for (const QComboBox* choice : {class_, errors_})
        connect(choice, &QComboBox::activated, this, &SceneResults::showPictures);
    connect(table_, &QTableWidget::cellClicked, this, [this](int row, int column) {
        class_->setCurrentIndex(row + 1);
        errors_->setCurrentIndex(
            std::max(0, errors_->findText(table_->horizontalHeaderItem(column)->text())));
        showPictures();
    });
    connect(&job_, &Job::failed, this,
            [this](const QString& message) { legend_->setText(sentence(message)); });
}

void SceneResults::display(std::shared_ptr<const Evaluation> evaluation) {
    evaluation_ = std::move(evaluation);
    const TargetSchema& target = evaluation_->schema.target;
    class_->clear();
    class_->addItem(tr("All classes"));
    for (const std::string& name : target.classNames()) class_->addItem(text(name));
    class_->setVisible(class_->count() > 2);
    errors_->setCurrentIndex(AllErrors);
    errors_->setVisible(target.task == &detectionTask());
    showFigures();
    showPictures();
}

void SceneResults::showFigures() {
    const TargetSchema& target = evaluation_->schema.target;
    const TaskReport report = target.task->report(evaluation_->outcomes, target);
    summary_->setText(text(report.summary));
    table_->setVisible(!report.table.empty());
    if (report.table.empty()) return;
    table_->setRowCount(static_cast<int>(report.table.size()) - 1);
    table_->setColumnCount(static_cast<int>(report.table.front().size()));
    for (int column = 0; column < table_->columnCount(); ++column) {
        table_->setHorizontalHeaderItem(column, new QTableWidgetItem(text(report.table.front()[column])));
        for (int row = 0; row < table_->rowCount(); ++row) {
            auto* item = new QTableWidgetItem(text(report.table[row + 1][column]));
            if (column == 0 && row > 0 && target.task == &segmentationTask())
                item->setIcon(swatchOf(colourOfMask(row)));
            table_->setItem(row, column, item);
        }
    }
    table_->horizontalHeader()->setStretchLastSection(false);
    table_->horizontalHeader()->setMaximumSectionSize(130);
    table_->resizeColumnsToContents();
}

void SceneResults::showPictures() {
    const TargetSchema& target = evaluation_->schema.target;
    const auto badnessOf = [&](int32_t index) {
        const SceneOutcome& scene = evaluation_->outcomes.scenes[index];
        const int label = class_->currentIndex() - 1, kind = errors_->currentIndex();
        if (label < 0 && (kind == AllErrors || target.task != &detectionTask()))
            return evaluation_->outcomes.errors[index];
        if (!scene.overlaps.empty()) return 1 - diceOf(scene.overlaps[label]);
        const BoxCounts counts = countBoxes(scene, target.calibration.leastScore, label);
        return static_cast<double>((kind == FalseAlarms ? 0 : counts.misses()) +
                                   (kind == Misses ? 0 : counts.falseAlarms()));
    };
    Rows indices;
    std::ranges::copy_if(evaluation_->worst, std::back_inserter(indices),
                         [&](int32_t index) { return badnessOf(index) > 0; });
    std::ranges::stable_sort(indices, std::greater(), badnessOf);
    const int64_t all = std::ssize(indices);
    if (indices.empty()) indices = evaluation_->worst;
    indices.resize(std::min({std::ssize(indices), int64_t{36}, picturesWorth(600, target)}));
    wall_->display({}, 0);
    legend_->setText(tr("Working it out…"));
    const QString words = all == 0 ? tr("No picture has such errors. %1").arg(legendOfErrors(target))
                                   : tr("The worst %1 of %2 with errors. %3")
                                         .arg(countText(std::ssize(indices)), text(counted(all, "picture")),
                                              legendOfErrors(target));
    job_.start([this, indices, words, evaluation = evaluation_](const OnProgress& onProgress) {
        return [this, words, tiles = judgedTiles(evaluation, indices, onProgress)] {
            legend_->setText(words);
            wall_->display(tiles, 116);
        };
    });
}

}  // namespace espalier::ui
