#include "ui/plots/picture_wall.h"

#include <QApplication>
#include <QPainter>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/plots/picture_viewer.h"

namespace espalier::ui {

PictureWall::PictureWall(const QString& accessibleName) {
    setAccessibleName(accessibleName);
    setObjectName("wall");
    setViewMode(IconMode);
    setResizeMode(Adjust);
    setMovement(Static);
    setSelectionMode(SingleSelection);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerPixel);
    for (const auto signal : {&QListWidget::clicked, &QListWidget::activated}) {
        connect(this, signal, this, [this](const QModelIndex& index) {
            if (QApplication::activeModalWidget() == nullptr)
                new PictureViewer(*this, count(), index.row(),
                                  [tiles = tiles_](int shown) { return tiles[shown]; });
        });
    }
}

void PictureWall::display(const std::vector<Tile>& tiles, int height) {
    tiles_ = tiles;
    while (count() > std::ssize(tiles)) delete takeItem(count() - 1);
    if (tiles.empty()) return;
    const QSize size = tiles.front().picture.size().scaled(4 * height, height, Qt::KeepAspectRatio);
    setIconSize(size);
    setGridSize(size +
                (tiles.front().caption.isEmpty() ? QSize(7, 7) : QSize(16, 12 + fontMetrics().height())));
    for (int index = 0; index < std::ssize(tiles); ++index) {
        const Tile& tile = tiles[index];
        QListWidgetItem* entry = index < count() ? item(index) : new QListWidgetItem(this);
        const QSize pixels = size * devicePixelRatio();
        // Few values are shown as the squares that they are.
        QPixmap scaled = QPixmap::fromImage(tile.picture.scaled(
            pixels, tile.render ? Qt::KeepAspectRatio : Qt::IgnoreAspectRatio,
            4 * tile.picture.height() < pixels.height() ? Qt::FastTransformation : Qt::SmoothTransformation));
        if (!tile.picture.hasAlphaChannel()) {  // White would run into the ground.
            QPainter painter(&scaled);
            painter.setPen(theme::colours().faint);
            painter.drawRect(scaled.rect().adjusted(0, 0, -1, -1));
        }
        scaled.setDevicePixelRatio(devicePixelRatio());
        entry->setIcon(scaled);
        entry->setSizeHint(gridSize());
        entry->setText(tile.isWrong ? "✗ " + tile.caption : tile.caption);
        entry->setToolTip(ui::toolTip(tile.details));
        entry->setForeground(tile.isWrong ? theme::colours().error : theme::colours().text);
    }
}

QImage sideBySide(const QImage& left, const QImage& right) {
    const int gap = std::max(1, left.width() / 32);
    QImage both(left.width() + gap + right.width(), left.height(), QImage::Format_ARGB32);
    both.fill(Qt::transparent);
    QPainter painter(&both);
    painter.drawImage(0, 0, left);
    painter.drawImage(left.width() + gap, 0, right);
    return both;
}

}  // namespace espalier::ui
