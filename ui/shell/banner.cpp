#include "ui/shell/banner.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QStyle>

#include "ui/common/widgets.h"

namespace espalier::ui {

Banner::Banner() : message_(paragraph()) {
    auto* dismiss = new QPushButton(tr("Dismiss"));
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
    message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(20, 6, 16, 6);
    layout->addWidget(message_, 1);
    layout->addWidget(dismiss);
    hide();
}

QString Banner::message() const { return isHidden() ? QString() : message_->text(); }

void Banner::display(const QString& message, bool isError) {
    message_->setText(message);
    setRole(*message_, isError ? "error" : "body");
    setObjectName(isError ? "errorBanner" : "newsBanner");
    style()->polish(this);
    show();
}

}  // namespace espalier::ui
