#include "ui/results/sample_list.h"

#include <QHBoxLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableView>

#include "core/data/table/table_encoding.h"
#include "core/layers/wording.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/data/sample_image.h"

namespace espalier::ui {
namespace {

constexpr int kPictureSide = 48;
enum Heading { Name, Truth, Prediction, Measure, FirstCell };

}  // namespace

class SampleList::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Says whether they are other samples than before.
    bool display(std::shared_ptr<const Scored> judged, std::vector<int32_t> places) {
        // The same samples keep the reader's place among them.
        const bool areSame = judged_ && places == places_ && judged->dataset == judged_->dataset &&
                             judged->outcomes.rows == judged_->outcomes.rows;
        if (!areSame) beginResetModel();
        judged_ = std::move(judged);
        places_ = std::move(places);
        areSame ? emit dataChanged(index(0, Prediction), index(rowCount({}) - 1, Measure)) : endResetModel();
        return !areSame;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(places_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        if (parent.isValid() || !judged_) return 0;
        return FirstCell +
               (judged_->table() != nullptr ? static_cast<int>(judged_->table()->columns.size()) : 0);
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal || column >= columnCount({})) return {};
        if (column >= FirstCell) return text(judged_->table()->columns[column - FirstCell].name);
        return std::array{tr("Sample"), tr("True"), tr("Predicted"),
                          judged_->outcomes.areClasses() ? tr("Sure") : tr("Off by")}[column];
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const int32_t place = places_[cell.row()], row = judged_->outcomes.rows[place];
        const bool isPicture = cell.column() == Name && judged_->schema.hasPictures();
        if (role == Qt::DecorationRole && isPicture) return iconOf(row);
        if (role == Qt::ForegroundRole && cell.column() == Prediction && judged_->outcomes.areClasses() &&
            judged_->outcomes.errors[place] > 0)
            return theme::colours().error;
        if (role == Qt::ToolTipRole) return ui::toolTip(textOf(place, cell.column()));
        return role == Qt::DisplayRole && !isPicture ? textOf(place, cell.column()) : QVariant();
    }

private:
    QString textOf(int32_t place, int column) const {
        const Outcomes& outcomes = judged_->outcomes;
        const int32_t row = outcomes.rows[place];
        const Table* table = judged_->table();
        const Samples& samples = judged_->samples();
        if (column >= FirstCell)
            return text(cellText(table->columns[column - FirstCell], row, &samples).substr(0, 200))
                .simplified();
        if (column == Name)
            return !samples.ids.empty() ? text(samples.ids.front()[row])
                   : table != nullptr   ? text(table->nameOf(row))
                                        : tr("index %1").arg(row);
        if (outcomes.areClasses()) {
            return column == Measure
                       ? QString::number(100 * outcomes.chanceOfChosen[place], 'f', 0) + '%'
                       : text(judged_->schema.target
                                  .classes[(column == Truth ? outcomes.labels : outcomes.chosen)[place]]);
        }
        if (column == Measure) return text(figureText(std::sqrt(outcomes.errors[place])));
        QStringList values;
        for (int64_t value = 0; value < outcomes.width && !outcomes.truth.empty(); ++value)
            values << text(figureText(
                (column == Truth ? outcomes.truth : outcomes.predicted)[place * outcomes.width + value],
                column == Truth ? 6 : 5));
        return values.join(", ");
    }

    QIcon iconOf(int32_t row) const {
        return QPixmap::fromImage(
            pictureOf(judged_->samples(), judged_->schema.inputs.front(), row)
                .scaled(2 * kPictureSide, 2 * kPictureSide, Qt::KeepAspectRatio, Qt::SmoothTransformation));
    }

    std::shared_ptr<const Scored> judged_;
    std::vector<int32_t> places_;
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
    connect(back_, &QPushButton::clicked, this, [this] { display(judged_); });
}

void SampleList::display(std::shared_ptr<const Scored> judged) {
    judged_ = std::move(judged);
    const Outcomes& outcomes = judged_->outcomes;
    showWhere(outcomes.areClasses() ? tr("Mistakes, the worst first") : tr("The worst first"),
              [&](int32_t place) { return !outcomes.areClasses() || outcomes.errors[place] > 0; });
    back_->hide();
}

void SampleList::showCell(int label, int chosen) {
    const Outcomes& outcomes = judged_->outcomes;
    const Names& classes = judged_->schema.target.classes;
    showWhere(chosen < 0 ? text(classes[label])
                         : tr("%1 taken for %2").arg(text(classes[label]), text(classes[chosen])),
              [&](int32_t place) {
                  return outcomes.labels[place] == label && (chosen < 0 || outcomes.chosen[place] == chosen);
              });
    back_->show();
}

void SampleList::showWhere(const QString& title, const std::function<bool(int32_t place)>& wanted) {
    std::vector<int32_t> places;
    std::ranges::copy_if(judged_->worst, std::back_inserter(places), wanted);
    title_->setText(QString("%1: %2").arg(
        title, places.empty() ? tr("none") : QLocale().toString(qlonglong{std::ssize(places)})));
    list(std::move(places));
}

void SampleList::displayInOrder(std::shared_ptr<const Scored> judged) {
    judged_ = std::move(judged);
    for (QWidget* part : std::array<QWidget*, 2>{title_, back_}) part->hide();
    list(allRows(static_cast<int32_t>(judged_->outcomes.rows.size())));
}

void SampleList::list(std::vector<int32_t> places) {
    if (!model_->display(judged_, std::move(places))) return;
    for (const int column : {Truth, Prediction})
        table_->setColumnHidden(column, !judged_->outcomes.areClasses() && judged_->outcomes.truth.empty());
    table_->verticalHeader()->setDefaultSectionSize(judged_->schema.hasPictures() ? kPictureSide + 6 : 28);
    for (int column = 0; column < std::min(model_->columnCount({}), 30); ++column)
        table_->resizeColumnToContents(column);
}

Tile tileOf(const Outcomes& outcomes, size_t place, const Schema& schema, QImage picture) {
    if (!outcomes.areClasses())
        return {std::move(picture),
                QObject::tr("off by %1").arg(std::sqrt(outcomes.errors[place]), 0, 'g', 3)};
    const QString chosen = text(schema.target.classes[outcomes.chosen[place]]);
    return {std::move(picture), chosen,
            QObject::tr("Predicted: %1, at %2%. True: %3.")
                .arg(chosen, QString::number(100 * outcomes.chanceOfChosen[place], 'f', 0),
                     text(schema.target.classes[outcomes.labels[place]])),
            outcomes.errors[place] > 0};
}

}  // namespace espalier::ui
