#include "ui/builder/palette.h"

#include <QLineEdit>
#include <QMouseEvent>
#include <QVBoxLayout>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

Palette::Palette(LayerLibrary& library, Editor& editor, Canvas& canvas)
    : library_(library),
      editor_(editor),
      canvas_(canvas),
      search_(new QLineEdit),
      list_(new OptionList(true)) {
    setObjectName("leftPanel");
    setMinimumWidth(170);
    search_->setPlaceholderText(tr("Search layers"));
    search_->setAccessibleName(tr("Search layers"));
    search_->setClearButtonEnabled(true);
    search_->addAction(theme::icon("search"), QLineEdit::LeadingPosition);
    list_->setAccessibleName(tr("Layer types"));
    list_->steerFrom(*search_);
    list_->viewport()->installEventFilter(this);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 10, 6, 0);
    layout->addWidget(search_);
    layout->addWidget(list_);

    const auto narrow = [this] { list_->narrow(LayerLibrary::nameIn(search_->text())); };
    const auto fill = [this, narrow] {
        list_->setOptions(library_.options());
        narrow();
    };
    fill();
    connect(&library, &LayerLibrary::changed, this, fill);
    connect(search_, &QLineEdit::textChanged, this, narrow);
    connect(list_, &QListWidget::itemActivated, this, &Palette::addCurrent);
    connect(search_, &QLineEdit::returnPressed, this, [this] {
        addCurrent();
        search_->clear();
    });
}

void Palette::addCurrent() {
    const int option = list_->optionOf(list_->currentItem());
    if (option < 0) return;
    try {
        editor_.add(tr("add %1").arg(library_.options()[option].title),
                    library_.take(option, search_->text()), editor_.jointAtSelection());
    } catch (const Error& error) {
        canvas_.remark(sentence(text(error.what())), true);
    }
}

bool Palette::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    if (mouse == nullptr) return false;
    const QPoint point = list_->viewport()->mapToGlobal(mouse->position().toPoint());
    if (event->type() == QEvent::MouseButtonPress) {
        const int option = list_->optionOf(list_->itemAt(mouse->position().toPoint()));
        carried_ = option < 0 || mouse->button() != Qt::LeftButton ? std::nullopt
                                                                   : std::optional(library_.take(option));
    }
    if (!carried_) return false;
    if (event->type() == QEvent::MouseMove) {
        list_->viewport()->setCursor(Qt::ClosedHandCursor);
        canvas_.carry(*carried_, point);
        return true;
    }
    if (event->type() == QEvent::MouseButtonRelease) {
        list_->viewport()->unsetCursor();
        carried_.reset();
        canvas_.drop(point);
    }
    return false;
}

}  // namespace espalier::ui
