#include "ui/results/confusion_matrix.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include "core/tasks/class_figures.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr int kFigureColumns = 2;

/// The style sheet would hide a cell's own background.
class Shaded : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& cell) const override {
        const QVariant ground = cell.data(Qt::BackgroundRole);
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(option.state.testFlag(QStyle::State_Selected) ? QPen(theme::colours().text, 1.5)
                                                                      : QPen(Qt::NoPen));
        painter->setBrush(ground.isValid() ? QBrush(ground.value<QColor>()) : QBrush());
        painter->drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 4, 4);
        painter->setPen(theme::colours().text);
        painter->drawText(option.rect, Qt::AlignCenter, cell.data().toString());
    }
};

}  // namespace

class ConfusionMatrix::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void display(const Evaluation& evaluation) {
        beginResetModel();
        classes_ = evaluation.schema.target.classes;
        counts_ = confusionOf(evaluation.outcomes);
        figures_ = figuresByClass(evaluation.outcomes);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(classes_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : rowCount({}) + kFigureColumns;
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        const int label = section - (orientation == Qt::Horizontal ? kFigureColumns : 0);
        if (label >= rowCount({})) return {};
        const QString name = label >= 0     ? text(classes_[label])
                             : section == 0 ? tr("Recall")
                                            : tr("Precision");
        return role == Qt::DisplayRole ? name : role == Qt::ToolTipRole ? ui::toolTip(name) : QVariant();
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const ClassFigures& figures = figures_[cell.row()];
        const int chosen = cell.column() - kFigureColumns;
        if (chosen < 0) {
            const double share = cell.column() == 0 ? figures.recall : figures.precision;
            return role != Qt::DisplayRole ? QVariant()
                   : std::isnan(share)     ? "–"
                                           : QString::number(100 * share, 'f', 1) + '%';
        }
        const auto found = counts_.find({cell.row(), chosen});
        if (found == counts_.end()) return role == Qt::BackgroundRole ? theme::colours().window : QVariant();
        const qlonglong count = found->second;
        if (role == Qt::DisplayRole) return QString::number(count);
        if (role == Qt::ToolTipRole)
            return ui::toolTip(tr("%1 of %2 samples of %3 were taken for %4.")
                                   .arg(QString::number(count), QString::number(figures.samples),
                                        text(classes_[cell.row()]), text(classes_[chosen])));
        QColor shade = chosen == cell.row() ? theme::colours().training : theme::colours().validation;
        shade.setAlphaF(static_cast<float>(
            0.1 + 0.4 * std::sqrt(static_cast<double>(count) / static_cast<double>(figures.samples))));
        return role == Qt::BackgroundRole ? shade : QVariant();
    }

private:
    Names classes_;
    Confusion counts_;
    std::vector<ClassFigures> figures_;
};

ConfusionMatrix::ConfusionMatrix() : model_(new Model(this)) {
    setAccessibleName(tr("Confusion matrix"));
    setObjectName("confusion");
    setModel(model_);
    makePlain(*this);
    setItemDelegate(new Shaded(this));
    setSelectionBehavior(SelectItems);
    setHorizontalScrollMode(ScrollPerPixel);
    setCornerButtonEnabled(false);
    horizontalHeader()->setStretchLastSection(false);
    horizontalHeader()->setDefaultAlignment(Qt::AlignCenter);
    verticalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    verticalHeader()->setMaximumWidth(130);
    verticalHeader()->show();
    for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
        header->setTextElideMode(Qt::ElideRight);
        header->setHighlightSections(false);
        header->setSectionsClickable(false);
    }
}

void ConfusionMatrix::display(const Evaluation& evaluation) {
    model_->display(evaluation);
    int widest = fontMetrics().horizontalAdvance(QString::number(
        std::ranges::max(figuresByClass(evaluation.outcomes), {}, &ClassFigures::samples).samples));
    for (const std::string& name : evaluation.schema.target.classes)
        widest = std::max(widest, fontMetrics().horizontalAdvance(text(name)));
    const int side = std::clamp(static_cast<int>(300 / evaluation.outcomes.width), 30, 96);
    horizontalHeader()->setDefaultSectionSize(std::clamp(widest + 10, std::max(side, 36), 96));
    verticalHeader()->setDefaultSectionSize(std::min(side, 80));
    setColumnWidth(0, 58);
    setColumnWidth(1, 72);
}

void ConfusionMatrix::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTableView::currentChanged(current, previous);
    if (current.isValid()) emit cellChosen(current.row(), current.column() - kFigureColumns);
}

}  // namespace espalier::ui
