#include "ui/plots/bar_list.h"

#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

enum Role { ShareRole = Qt::UserRole, AccentRole };

class BarPainter : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
        return {100, 26};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const theme::Colours& colours = theme::colours();
        const QRect row = option.rect.adjusted(4, 0, -4, 0);
        const int nameWidth = row.width() * 3 / 10, figureWidth = std::min(row.width() / 4, 120);
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, theme::mixed(colours.surface, colours.accent, 0.14));
        painter->setPen(colours.text);
        painter->drawText(
            row, Qt::AlignVCenter,
            option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, nameWidth - 8));
        painter->drawText(row, Qt::AlignVCenter | Qt::AlignRight,
                          index.data(Qt::AccessibleDescriptionRole).toString());
        QRectF bar = row.adjusted(nameWidth, 7, -figureWidth, -7);
        painter->fillRect(bar, colours.window);
        bar.setWidth(bar.width() * std::clamp(index.data(ShareRole).toDouble(), 0.0, 1.0));
        painter->fillRect(bar, index.data(AccentRole).toBool() ? colours.accent : colours.faint);
    }
};

}  // namespace

BarList::BarList(const QString& accessibleName) {
    setAccessibleName(accessibleName);
    setItemDelegate(new BarPainter(this));
    setUniformItemSizes(true);
    setSelectionMode(NoSelection);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
}

void BarList::display(const std::vector<Bar>& bars) {
    clear();
    for (const Bar& bar : bars) {
        auto* item = new QListWidgetItem(bar.name, this);
        item->setToolTip(ui::toolTip(bar.name));
        item->setData(Qt::AccessibleDescriptionRole, bar.figure);
        item->setData(ShareRole, bar.share);
        item->setData(AccentRole, bar.isAccented);
    }
}

}  // namespace espalier::ui
