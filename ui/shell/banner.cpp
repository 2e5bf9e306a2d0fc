#include "ui/shell/banner.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QStyle>

#include "ui/common/widgets.h"

namespace espalier::ui {

Banner::Banner(const QString& accessibleName) : message_(paragraph()) {
    setAccessibleName(accessibleName);
    message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(20, 6, 16, 6);
    layout->addWidget(message_, 1);
    hide();
}

QString Banner::message() const { return isHidden() ? QString() : message_->text(); }

void Banner::reword(const QString& message) { message_->setText(message); }

void Banner::display(const QString& message, bool isError, const std::vector<Reply>& replies) {
    for (QWidget* old : std::exchange(buttons_, {})) discard(old);
    for (const Reply& reply : replies) {
        QPushButton* push = button(reply.words);
        connect(push, &QPushButton::clicked, this, [this, work = reply.work] {
            hide();
            work();
        });
        layout()->addWidget(push);
        buttons_ << push;
    }
    message_->setText(message);
    setRole(*message_, isError ? "error" : "body");
    setObjectName(isError ? "errorBanner" : "newsBanner");
    style()->polish(this);
    show();
}

}  // namespace espalier::ui
