#include "ui/plots/picture_viewer.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPushButton>

#include "ui/common/widgets.h"

namespace espalier::ui {

PictureViewer::PictureViewer(QWidget& from, int count, int index, std::function<Tile(int index)> tileAt)
    : QDialog(from.window()),
      count_(count),
      tileAt_(std::move(tileAt)),
      picture_(label()),
      words_(paragraph({}, "body")) {
    setAttribute(Qt::WA_DeleteOnClose);
    setAccessibleName(tr("Enlarged picture"));
    picture_->setAlignment(Qt::AlignCenter);
    picture_->setFixedSize(from.window()->size() * 0.66);
    words_->setAccessibleName(tr("About the picture"));
    auto* row = new QHBoxLayout;
    row->addWidget(words_, 1);
    for (const int step : {-1, 1, 0}) {
        QPushButton* turn = button(step < 0 ? tr("Previous") : step > 0 ? tr("Next") : tr("Close"));
        turn->setFocusPolicy(Qt::NoFocus);  // The arrow keys and Escape do the same.
        connect(turn, &QPushButton::clicked, this,
                [this, step] { step == 0 ? reject() : turnTo(index_ + step); });
        row->addWidget(turn);
    }
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(picture_, 1);
    layout->addLayout(row);
    turnTo(index);
    open();
}

void PictureViewer::turnTo(int index) {
    index_ = std::clamp(index, 0, count_ - 1);
    const Tile tile = tileAt_(index_);
    const QSize room = picture_->size() * devicePixelRatio();
    QPixmap shown = QPixmap::fromImage(tile.picture.scaled(
        room, Qt::KeepAspectRatio,
        2 * tile.picture.height() < room.height() ? Qt::FastTransformation : Qt::SmoothTransformation));
    shown.setDevicePixelRatio(devicePixelRatio());
    picture_->setPixmap(shown);
    words_->setText(tile.details.isEmpty() ? tile.caption : tile.details);
    setWindowTitle(tr("Picture %1 of %2").arg(countText(index_ + 1), countText(count_)));
}

void PictureViewer::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) return QDialog::keyPressEvent(event);
    turnTo(index_ + (event->key() == Qt::Key_Left ? -1 : 1));
}

}  // namespace espalier::ui
