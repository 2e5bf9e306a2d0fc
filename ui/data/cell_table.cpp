#include "ui/data/cell_table.h"

#include <QHeaderView>
#include <QPainter>

#include "core/data/table/table_encoding.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/data/sample_parts.h"

namespace espalier::ui {
namespace {

using Kind = ColumnSummary::Kind;
using Role = ColumnSummary::Role;

constexpr int kMargin = 10, kHistogramHeight = 26, kColumnWidth = 136;

QColor colourOf(Role role) {
    return role == Role::Target                         ? theme::colours().accent
           : role == Role::Input || role == Role::Known ? theme::colours().training
                                                        : theme::colours().strongBorder;
}

void drawHistogram(QPainter& painter, const QRectF& area, const ColumnSummary& column) {
    if (column.histogram.empty()) return;
    const auto tallest = static_cast<double>(std::max<int64_t>(1, std::ranges::max(column.histogram)));
    const double pitch = std::min(area.width() / static_cast<double>(column.histogram.size()), 24.0);
    const double gap = column.kind == Kind::Number || column.kind == Kind::Date ? 1 : pitch / 4;
    QColor colour = colourOf(column.role);
    colour.setAlphaF(0.75);
    double left = area.left();
    for (const int64_t count : column.histogram) {
        const double height =
            count == 0 ? 0 : std::max(1.0, area.height() * static_cast<double>(count) / tallest);
        painter.fillRect(QRectF(left, area.bottom() - height, pitch - gap, height), colour);
        left += pitch;
    }
}

}  // namespace

/// Its first column is the part of the split.
class CellTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void display(const LoadedData& loaded) {
        beginResetModel();
        data_ = loaded.summary.columns.empty() ? LoadedData() : loaded;
        parts_ = SampleParts(data_);
        endResetModel();
    }

    const ColumnSummary* summaryOf(int section) const {
        return section > 0 && section < columnCount({}) ? &data_.summary.columns[section - 1] : nullptr;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() || !data_.summary.table ? 0 : data_.summary.table->rows();
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() || !data_.summary.table ? 0
                                                        : static_cast<int>(data_.summary.columns.size()) + 1;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const int32_t row = index.row();
        const ColumnSummary* column = summaryOf(index.column());
        if (column == nullptr) {
            if (role == Qt::ForegroundRole)
                return parts_.of(row) ? ui::colourOf(*parts_.of(row)) : theme::colours().warning;
            return role == Qt::DisplayRole ? parts_.text(row) : QVariant();
        }
        const auto cell = [&] {
            return cellText(data_.summary.table->columns[index.column() - 1], row,
                            data_.dataset ? &data_.dataset->samples : nullptr);
        };
        switch (role) {
        case Qt::DisplayRole:
            return text(cell().substr(0, 200)).simplified();
        case Qt::ForegroundRole:
            return column->role == Role::Ignored || parts_.isLeftOut(row) || isMissing(cell())
                       ? theme::colours().faint
                       : theme::colours().text;
        case Qt::BackgroundRole:
            return column->kind == Kind::Number && !isMissingNumber(cell()) && !anyNumber(cell())
                       ? QBrush(theme::colours().errorTint)
                       : QVariant();
        default:
            return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation == Qt::Vertical)
            return role == Qt::DisplayRole && section < rowCount({})
                       ? text(data_.summary.table->keyOf(section))
                       : QVariant();
        const ColumnSummary* column = summaryOf(section);
        if (role == Qt::DisplayRole) return column != nullptr ? text(column->name) : tr("Split");
        if (column == nullptr || (role != Qt::ToolTipRole && role != Qt::AccessibleDescriptionRole))
            return {};
        const QString words = text(fmt::format(
            "{}: {}, {}; {}; {} missing. {}", column->name, column->kindName(), column->roleName(),
            column->values, column->missing, column->reason.empty() ? "" : "Ignored, as " + column->reason));
        return role == Qt::ToolTipRole ? ui::toolTip(words) : words;
    }

private:
    LoadedData data_;
    SampleParts parts_;
};

class CellTable::Heading : public QHeaderView {
public:
    explicit Heading(const Model& model) : QHeaderView(Qt::Horizontal), model_(model) {
        setSectionsClickable(true);
        setDefaultSectionSize(kColumnWidth);
    }

    QSize sizeHint() const override { return {0, 3 * fontMetrics().height() + kHistogramHeight + 22}; }

protected:
    void paintSection(QPainter* painter, const QRect& area, int section) const override {
        painter->save();
        painter->fillRect(area, section > 0 && section == currentIndex().column()
                                    ? theme::colours().accentTint
                                    : theme::colours().surface);
        painter->fillRect(QRect(area.left(), area.bottom(), area.width(), 1), theme::colours().border);
        QRect line(area.left() + kMargin, area.top() + 6, area.width() - 2 * kMargin, fontMetrics().height());
        const auto write = [&](const QString& words, const QColor& colour, QFont::Weight weight) {
            QFont chosen = font();
            chosen.setWeight(weight);
            painter->setFont(chosen);
            painter->setPen(colour);
            painter->drawText(line, Qt::TextSingleLine,
                              QFontMetrics(chosen).elidedText(words, Qt::ElideRight, line.width()));
            line.translate(0, line.height());
        };
        if (const ColumnSummary* column = model_.summaryOf(section)) {
            write(text(column->name),
                  column->role == Role::Ignored ? theme::colours().muted : theme::colours().text,
                  QFont::DemiBold);
            write(QString("%1 · %2").arg(column->kindName(), column->roleName()),
                  column->role == Role::Target ? theme::colours().accent : theme::colours().muted,
                  QFont::Normal);
            drawHistogram(*painter, QRectF(line.left(), line.top() + 5, line.width(), kHistogramHeight),
                          *column);
            line.translate(0, kHistogramHeight + 9);
            write(column->missing > 0 ? tr("%L1 missing").arg(column->missing) : tr("none missing"),
                  column->missing > 0 ? theme::colours().warning : theme::colours().faint, QFont::Normal);
        } else {
            write(tr("Split"), theme::colours().muted, QFont::DemiBold);
        }
        painter->restore();
    }

private:
    const Model& model_;
};

CellTable::CellTable() : model_(new Model(this)) {
    setAccessibleName(tr("Cells"));
    setHorizontalHeader(new Heading(*model_));
    setModel(model_);
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(28);
    verticalHeader()->setDefaultAlignment(Qt::AlignRight | Qt::AlignVCenter);
    verticalHeader()->setHighlightSections(false);
    setCornerButtonEnabled(false);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    setSelectionBehavior(SelectRows);
    connect(horizontalHeader(), &QHeaderView::sectionPressed, this, [this](int section) {
        selectionModel()->setCurrentIndex(model_->index(std::max(0, rowAt(0)), section),
                                          QItemSelectionModel::Clear);
    });
    connect(selectionModel(), &QItemSelectionModel::currentColumnChanged, horizontalHeader()->viewport(),
            qOverload<>(&QWidget::update));
    connect(selectionModel(), &QItemSelectionModel::currentColumnChanged, this, &CellTable::choiceChanged);
    connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, &CellTable::choiceChanged);
}

void CellTable::display(const LoadedData& loaded) {
    // The same table comes back after each change of a setting, and should not jump.
    const int column = currentIndex().column();
    const int top = rowAt(0);
    model_->display(loaded);
    setColumnWidth(0, 92);
    selectionModel()->setCurrentIndex(model_->index(std::max(0, top), column), QItemSelectionModel::NoUpdate);
    if (top > 0) scrollTo(model_->index(top, std::max(0, column)), PositionAtTop);
}

std::string CellTable::currentColumnName() const {
    const ColumnSummary* column = model_->summaryOf(currentIndex().column());
    return column != nullptr ? column->name : std::string();
}

Rows CellTable::selectedSamples() const {
    Rows rows;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) rows.push_back(row);
    }
    return rows;
}

}  // namespace espalier::ui
