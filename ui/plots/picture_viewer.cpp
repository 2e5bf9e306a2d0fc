#include "ui/plots/picture_viewer.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPushButton>
#include <QShortcut>

#include "core/data/images/sample_picture.h"
#include "ui/common/widgets.h"
#include "ui/document/sample_edits.h"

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
    setFocus();  // Keys for labels reach only a widget that has it.
}

void PictureViewer::turnTo(int index) {
    index_ = std::clamp(index, 0, count_ - 1);
    Tile tile = tileAt_(index_);
    const QSize room = picture_->size() * devicePixelRatio();
    if (const QImage original = originalPicture(tile.file, std::max(room.width(), room.height()));
        !original.isNull())
        tile.picture = tile.heat.values.empty() ? original : withHeatMap(original, tile.heat);
    display(tile.picture);
    renderer_.cancel();
    if (tile.render)
        renderer_.start([this, render = tile.render,
                         side = std::max(room.width(), room.height())](const OnProgress& onProgress) {
            return [this, picture = render(side, onProgress)] { display(picture); };
        });
    words_->setText(tile.details.isEmpty() ? tile.caption : tile.details);
    setWindowTitle(tr("Picture %1 of %2").arg(countText(index_ + 1), countText(count_)));
    emit turned(index_);
}

void PictureViewer::display(const QImage& picture) {
    QPixmap shown = QPixmap::fromImage(
        picture.scaled(picture_->size() * devicePixelRatio(), Qt::KeepAspectRatio,
                       picture.height() < 100 ? Qt::FastTransformation : Qt::SmoothTransformation));
    shown.setDevicePixelRatio(devicePixelRatio());
    picture_->setPixmap(shown);
}

void PictureViewer::offerLabels(Document& document, const std::function<int32_t(int index)>& rowAt,
                                const std::function<std::string(int32_t)>& suggestionFor) {
    const auto chosen = [this, rowAt] { return rowAt(index_) < 0 ? Rows() : Rows{rowAt(index_)}; };
    auto* bar = new LabelBar(document, *this, {chosen, suggestionFor});
    QLabel* now = label({}, "heading");
    now->setAccessibleName(tr("Present label"));
    const auto describe = [&document, chosen, now] {
        const std::optional<ProjectPictures> pictures = document.data().pictures();
        if (!pictures || chosen().empty()) return now->clear();
        const std::string own = pictures->labelOf(chosen().front(), document.project().data);
        now->setVisible(!pictures->samples->scenes);
        now->setText((own.empty() ? tr("No label") : tr("Label: %1").arg(text(own))) +
                     (excludedSamples(document).contains(chosen().front()) ? tr(", excluded") : QString()));
    };
    describe();
    connect(&document, &Document::changed, now, describe);
    connect(&document, &Document::dataChanged, now, describe);
    connect(this, &PictureViewer::turned, now, describe);
    connect(this, &PictureViewer::turned, bar, &LabelBar::refresh);
    connect(bar, &LabelBar::labelled, this, [this] { turnTo(index_ + 1); });
    // The window's own keys do not reach a dialog.
    new QShortcut(QKeySequence::Undo, this, &document.history(), &QUndoStack::undo);
    new QShortcut(QKeySequence::Redo, this, &document.history(), &QUndoStack::redo);
    static_cast<QVBoxLayout*>(layout())->insertWidget(1, now);
    layout()->addWidget(bar);
}

void PictureViewer::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) return QDialog::keyPressEvent(event);
    turnTo(index_ + (event->key() == Qt::Key_Left ? -1 : 1));
}

}  // namespace espalier::ui
