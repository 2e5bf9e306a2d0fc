#include "ui/builder/chooser.h"

#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QVBoxLayout>

#include "ui/common/widgets.h"

namespace espalier::ui {

Chooser::Chooser(QWidget& canvas)
    : QFrame(&canvas),
      title_(label({}, "heading")),
      note_(paragraph()),
      field_(new QLineEdit),
      list_(new OptionList(false)) {
    setObjectName("chooser");
    setAttribute(Qt::WA_NoMousePropagation);
    setCursor(Qt::ArrowCursor);
    setFocusPolicy(Qt::ClickFocus);
    setFocusProxy(field_);
    title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    field_->installEventFilter(this);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setAccessibleName(tr("Choices"));
    list_->steerFrom(*field_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 8, 10, 8);
    layout->setSizeConstraint(QLayout::SetNoConstraint);
    QPushButton* done = button(tr("OK"));
    done->setFocusPolicy(Qt::NoFocus);
    connect(done, &QPushButton::clicked, this, &Chooser::accept);
    auto* entry = new QHBoxLayout;
    entry->addWidget(field_, 1);
    entry->addWidget(done);
    layout->addWidget(title_);
    layout->addLayout(entry);
    layout->addWidget(list_, 1);
    layout->addWidget(note_);
    hide();
    connect(field_, &QLineEdit::textEdited, this, [this](const QString& typed) {
        list_->narrow(question_.query ? question_.query(typed) : typed);
        fitHeight();
    });
    connect(list_, &QListWidget::itemClicked, this, &Chooser::accept);
}

void Chooser::ask(Question question, QPoint corner) {
    question_ = std::move(question);
    title_->setText(question_.title);
    field_->setAccessibleName(question_.title);
    field_->setText(question_.initial);
    field_->selectAll();
    note_->setText(question_.hint);
    note_->setVisible(!question_.hint.isEmpty());
    setRole(*note_, "muted");
    list_->setOptions(question_.options);
    list_->setVisible(!question_.options.empty());
    const QSize room = parentWidget()->size() - QSize(16, 16);
    setFixedWidth(std::min(380, room.width()));
    fitHeight();
    move(std::clamp(corner.x(), 8, 8 + room.width() - width()),
         std::clamp(corner.y(), 8, std::max(8, 8 + room.height() - height())));
    show();
    raise();
    field_->setFocus();
}

void Chooser::fitHeight() {
    constexpr int kMostRows = 6, kAroundList = 130;
    const int row = list_->count() > 0 ? list_->sizeHintForRow(0) : 1;
    list_->setFixedHeight(row * std::min({list_->count(), kMostRows,
                                          std::max(1, (parentWidget()->height() - kAroundList) / row)}));
    layout()->invalidate();
    resize(width(),
           layout()->hasHeightForWidth() ? layout()->totalHeightForWidth(width()) : sizeHint().height());
}

void Chooser::dismiss() {
    parentWidget()->setFocus();
    hide();
}

void Chooser::accept() {
    const int option = list_->optionOf(list_->currentItem());
    try {
        if (!question_.options.empty() && option < 0) throw Error("nothing has such a name.");
        question_.answer(option, field_->text().trimmed());
        dismiss();
    } catch (const Error& error) {
        note_->setText(sentence(text(error.what())));
        setRole(*note_, "error");
        note_->show();
        fitHeight();
    }
}

void Chooser::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) accept();
    if (event->key() == Qt::Key_Escape) dismiss();
}

bool Chooser::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::FocusOut &&
        static_cast<QFocusEvent*>(event)->reason() != Qt::PopupFocusReason)
        hide();
    // While it is open, no shortcut may change what its options refer to.
    if (event->type() == QEvent::ShortcutOverride) event->accept();
    return false;
}

}  // namespace espalier::ui
