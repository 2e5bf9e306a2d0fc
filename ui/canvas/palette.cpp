#include "ui/canvas/palette.h"

#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPainter>
#include <QVBoxLayout>

#include "core/layers/catalogue.h"
#include "ui/canvas/canvas.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

class TypeList : public QListWidget {
    QMimeData* mimeData(const QList<QListWidgetItem*>& items) const override {
        auto* dragged = new QMimeData;
        dragged->setData(kLayerMimeType, items.front()->text().toUtf8());
        return dragged;
    }
};

QIcon swatch(const QColor& colour) {
    QPixmap picture(48, 48);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(9, 9, 30, 30, 9, 9);
    return picture;
}

}  // namespace

Palette::Palette() : search_(new QLineEdit), list_(new TypeList) {
    setObjectName("leftPanel");
    setFixedWidth(232);
    search_->setPlaceholderText(tr("Search layers"));
    search_->setAccessibleName(tr("Search layers"));
    search_->setClearButtonEnabled(true);
    list_->setAccessibleName(tr("Layer types"));
    list_->setDragDropMode(QAbstractItemView::DragOnly);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 14, 8, 12);
    layout->addWidget(search_);
    layout->addWidget(list_);
    fill();

    connect(search_, &QLineEdit::textChanged, this, &Palette::fill);
    connect(list_, &QListWidget::itemActivated, this,
            [this](const QListWidgetItem* item) { emit chosen(item->text()); });
    connect(search_, &QLineEdit::returnPressed, this, [this] {
        if (list_->currentItem() != nullptr) emit chosen(list_->currentItem()->text());
        search_->clear();
    });
}

void Palette::fill() {
    list_->clear();
    const QString wanted = search_->text().trimmed();
    std::optional<Family> family;
    QListWidgetItem* closest = nullptr;
    for (const LayerDefinition& definition : layerCatalogue()) {
        const QString type = text(definition.type);
        if (!type.contains(wanted, Qt::CaseInsensitive)) continue;
        if (std::exchange(family, definition.family) != definition.family) {
            auto* heading = new QListWidgetItem(text(familyName(definition.family)).toUpper(), list_);
            QFont font = heading->font();
            font.setPointSizeF(font.pointSizeF() * 0.78);
            font.setWeight(QFont::DemiBold);
            heading->setFont(font);
            heading->setSizeHint({0, list_->count() == 1 ? 18 : 25});
            heading->setForeground(theme::kMuted);
            heading->setFlags(Qt::NoItemFlags);
            heading->setTextAlignment(Qt::AlignLeft | Qt::AlignBottom);
        }
        auto* item = new QListWidgetItem(swatch(theme::colourOf(definition.family)), type, list_);
        item->setToolTip(ui::toolTip(text(definition.help)));
        if (closest == nullptr || type.size() < closest->text().size()) closest = item;
    }
    if (!wanted.isEmpty()) list_->setCurrentItem(closest);
}

}  // namespace espalier::ui
