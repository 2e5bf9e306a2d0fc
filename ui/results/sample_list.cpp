#include "ui/results/sample_list.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

#include "core/base/text.h"
#include "core/data/images/sample_picture.h"
#include "core/data/table/table_encoding.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/document/sample_edits.h"
#include "ui/plots/picture_viewer.h"

namespace espalier::ui {
namespace {

constexpr int kPictureSide = 48;
enum Heading { Name, Truth, Prediction, Measure, FirstCell };

}  // namespace

class SampleList::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Says whether they are other samples than before.
    bool display(std::shared_ptr<const Scored> evaluation, std::vector<int32_t> indices) {
        // The same samples keep the reader's place among them.
        const bool areSame = evaluation_ && indices == indices_ &&
                             evaluation->dataset == evaluation_->dataset &&
                             evaluation->outcomes.rows == evaluation_->outcomes.rows;
        if (!areSame) beginResetModel();
        evaluation_ = std::move(evaluation);
        indices_ = std::move(indices);
        areSame ? emit dataChanged(index(0, Prediction), index(rowCount({}) - 1, Measure)) : endResetModel();
        return !areSame;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(indices_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        if (parent.isValid() || !evaluation_) return 0;
        return FirstCell +
               (evaluation_->table() != nullptr ? static_cast<int>(evaluation_->table()->columns.size()) : 0);
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal || column >= columnCount({})) return {};
        if (column >= FirstCell) return text(evaluation_->table()->columns[column - FirstCell].name);
        return std::array{tr("Sample"), tr("True"), tr("Predicted"),
                          evaluation_->page().measureHeading()}[column];
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const int32_t index = indices_[cell.row()], row = evaluation_->outcomes.rows[index];
        const bool isPicture = cell.column() == Name && evaluation_->schema.hasPictures();
        if (role == Qt::DecorationRole && isPicture) return iconOf(row);
        if (role == Qt::ForegroundRole && cell.column() == Prediction && cellsOf(index).isMistake)
            return theme::colours().error;
        if (role == Qt::ToolTipRole) return ui::toolTip(textOf(index, cell.column()));
        return role == Qt::DisplayRole && !isPicture ? textOf(index, cell.column()) : QVariant();
    }

    int32_t rowAt(int index) const { return evaluation_->outcomes.rows[indices_[index]]; }

    void enlarge(QWidget& from, int first, Document* document) const {
        if (!evaluation_->schema.hasPictures()) return;
        auto* viewer = new PictureViewer(
            from, rowCount({}), first, [scored = evaluation_, indices = indices_](int shown) {
                const int32_t row = scored->outcomes.rows[indices[shown]];
                Tile tile =
                    scored->page().tileOf(scored->outcomes, indices[shown], scored->schema.target,
                                          pictureOf(scored->samples(), scored->schema.inputs.front(), row));
                tile.file = fileOf(scored->samples(), row);
                return tile;
            });
        if (document == nullptr) return;
        viewer->offerLabels(*document, [document, scored = evaluation_, indices = indices_](int shown) {
            return rowInDocument(*document, scored->samples(), scored->outcomes.rows[indices[shown]]);
        });
    }

    /// What has become of a picture since it was scored; empty if nothing has.
    std::function<QString(int32_t row, const QString& truth)> changeOf;

private:
    OutcomeCells cellsOf(int32_t index) const {
        return evaluation_->page().cellsOf(evaluation_->outcomes, index, evaluation_->schema.target);
    }

    QString textOf(int32_t index, int column) const {
        const Outcomes& outcomes = evaluation_->outcomes;
        const int32_t row = outcomes.rows[index];
        const Table* table = evaluation_->table();
        const Samples& samples = evaluation_->samples();
        if (column >= FirstCell)
            return text(cellText(table->columns[column - FirstCell], row, &samples).substr(0, 200))
                .simplified();
        if (column == Name)
            return !samples.ids.empty() ? text(samples.ids.front()[row])
                   : table != nullptr   ? text(table->nameOf(row))
                                        : tr("index %1").arg(row);
        const OutcomeCells cells = cellsOf(index);
        if (const QString change = column == Truth && changeOf ? changeOf(row, cells.truth) : QString();
            !change.isEmpty())
            return change;
        return column == Truth ? cells.truth : column == Prediction ? cells.prediction : cells.measure;
    }

    QIcon iconOf(int32_t row) const {
        return QPixmap::fromImage(
            pictureOf(evaluation_->samples(), evaluation_->schema.inputs.front(), row)
                .scaled(2 * kPictureSide, 2 * kPictureSide, Qt::KeepAspectRatio, Qt::SmoothTransformation));
    }

    std::shared_ptr<const Scored> evaluation_;
    std::vector<int32_t> indices_;
};

SampleList::SampleList()
    : model_(new Model(this)),
      title_(paragraph({}, "heading")),
      back_(button(tr("All mistakes"))),
      table_(new QTableView) {
    setObjectName("card");
    table_->setAccessibleName(tr("Samples"));
    table_->setModel(model_);
    makePlain(*table_);
    table_->setIconSize({kPictureSide, kPictureSide});
    table_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    table_->horizontalHeader()->setResizeContentsPrecision(30);
    table_->horizontalHeader()->setMaximumSectionSize(150);
    title_->setContentsMargins(8, 6, 0, 6);
    back_->setProperty("fix", true);
    auto* top = new QHBoxLayout;
    top->addWidget(title_, 1);
    top->addWidget(back_);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(0);
    layout->addLayout(top);
    layout->addWidget(table_, 1);
    connect(table_, &QTableView::activated, this, [this](const QModelIndex& cell) {
        model_->enlarge(*this, cell.row(), document_);
        emit rowClicked(model_->rowAt(cell.row()));
    });
    connect(table_, &QTableView::clicked, this,
            [this](const QModelIndex& cell) { emit rowClicked(model_->rowAt(cell.row())); });
    connect(back_, &QPushButton::clicked, this, [this] { display(evaluation_); });
}

void SampleList::offerLabels(Document& document) {
    document_ = &document;
    const auto ownRowOf = [this](int32_t row) {
        return evaluation_->schema.hasPictures() ? rowInDocument(*document_, evaluation_->samples(), row)
                                                 : -1;
    };
    const auto chosen = [this, ownRowOf] {
        Rows rows;
        for (const QModelIndex& line : table_->selectionModel()->selectedRows())
            rows.push_back(ownRowOf(model_->rowAt(line.row())));
        std::erase(rows, -1);
        return rows;
    };
    auto* bar = new LabelBar(document, *table_, {chosen}, LabelBar::Form::Narrow);
    layout()->addWidget(bar);
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, bar, &LabelBar::refresh);
    connect(model_, &QAbstractItemModel::modelReset, bar, [this, bar, ownRowOf] {
        bar->setVisible(model_->rowCount({}) > 0 && ownRowOf(model_->rowAt(0)) >= 0);
        bar->refresh();
    });
    connect(&document, &Document::changed, table_->viewport(), qOverload<>(&QWidget::update));
    model_->changeOf = [this, ownRowOf](int32_t row, const QString& truth) {
        const std::optional<ProjectPictures> pictures = document_->data().pictures();
        const int32_t own = ownRowOf(row);
        if (!pictures || own < 0) return QString();
        if (excludedSamples(*document_).contains(own)) return tr("excluded");
        const DataSpec& spec = document_->project().data;
        const QString label = text(pictures->labelOf(own, spec));
        return spec.labels.contains(pictures->keyOf(own)) && label != truth ? tr("now %1").arg(label)
                                                                            : QString();
    };
}

void SampleList::display(std::shared_ptr<const Scored> evaluation) {
    evaluation_ = std::move(evaluation);
    const Outcomes& outcomes = evaluation_->outcomes;
    showWhere(
        evaluation_->page().hasMistakes()        ? tr("Mistakes, the worst first")
        : evaluation_->schema.target.isAnomaly() ? tr("The strangest first")
                                                 : tr("The worst first"),
        [&](int32_t index) { return !evaluation_->page().hasMistakes() || outcomes.errors[index] > 0; });
    back_->hide();
}

void SampleList::showCell(int label, int chosen) {
    const Outcomes& outcomes = evaluation_->outcomes;
    const Names& classes = evaluation_->schema.target.classes;
    showWhere(chosen < 0 ? text(classes[label])
                         : tr("%1 taken for %2").arg(text(classes[label]), text(classes[chosen])),
              [&](int32_t index) {
                  return outcomes.labels[index] == label && (chosen < 0 || outcomes.chosen[index] == chosen);
              });
    back_->show();
}

void SampleList::showWhere(const QString& title, const std::function<bool(int32_t index)>& wanted) {
    std::vector<int32_t> indices;
    std::ranges::copy_if(evaluation_->worst, std::back_inserter(indices), wanted);
    title_->setText(
        QString("%1: %2").arg(title, indices.empty() ? tr("none") : countText(std::ssize(indices))));
    list(std::move(indices));
}

void SampleList::displayInOrder(std::shared_ptr<const Scored> evaluation) {
    evaluation_ = std::move(evaluation);
    for (QWidget* part : std::array<QWidget*, 2>{title_, back_}) part->hide();
    list(allRows(static_cast<int32_t>(evaluation_->outcomes.rows.size())));
}

void SampleList::list(std::vector<int32_t> indices) {
    if (!model_->display(evaluation_, std::move(indices))) return;
    for (const int column : {Truth, Prediction})
        table_->setColumnHidden(column,
                                !evaluation_->page().hasMistakes() && evaluation_->outcomes.truth.empty());
    table_->verticalHeader()->setDefaultSectionSize(evaluation_->schema.hasPictures() ? kPictureSide + 6
                                                                                      : 28);
    for (int column = 0; column < std::min(model_->columnCount({}), 30); ++column)
        table_->resizeColumnToContents(column);
}

}  // namespace espalier::ui
