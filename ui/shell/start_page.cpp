#include "ui/shell/start_page.h"

#include <QAction>
#include <QHBoxLayout>
#include <QPushButton>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QLabel* picture(const QString& resource, int side) {
    auto* holder = new QLabel;
    holder->setPixmap(QIcon(resource).pixmap(QSize(side, side), holder->devicePixelRatio()));
    return holder;
}

QLayout* pictureBeside(QLabel* picture, QLabel* title, QLabel* description) {
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addStretch();
    words->addWidget(title);
    words->addWidget(description);
    words->addStretch();
    auto* row = new QHBoxLayout;
    row->setSpacing(16);
    row->addWidget(picture);
    row->addLayout(words, 1);
    return row;
}

QPushButton* exampleCard(const Example& example) {
    auto* card = new QPushButton;
    card->setProperty("example", true);
    card->setAccessibleName(example.title);
    card->setCursor(Qt::PointingHandCursor);
    card->setFixedHeight(120);
    card->setLayout(pictureBeside(picture(example.icon, 64), label(example.title, "title"),
                                  paragraph(example.description)));
    card->layout()->setContentsMargins(18, 8, 18, 8);
    return card;
}

QFrame* dropZone(const QList<QAction*>& openers) {
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    for (QAction* action : openers) {
        auto* button = new QPushButton(action->iconText() + "…");
        button->setAccessibleName(action->iconText());
        button->setProperty("primary", action == openers.front());
        QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
        buttons->addWidget(button);
    }
    buttons->addStretch();
    QFrame* zone = frame("dropZone");
    auto* layout = new QVBoxLayout(zone);
    layout->setContentsMargins(20, 32, 20, 32);
    layout->setSpacing(16);
    layout->addWidget(
        label(QObject::tr("Drop a table, a folder of pictures, an array file, a project or a run here."),
              "muted"),
        0, Qt::AlignCenter);
    layout->addLayout(buttons);
    return zone;
}

}  // namespace

StartPage::StartPage(const QList<QAction*>& openers, const std::function<void(const Example&)>& onExample) {
    auto* cards = new QHBoxLayout;
    for (const Example& example : examples()) {
        QPushButton* card = exampleCard(example);
        connect(card, &QPushButton::clicked, this, [onExample, &example] { onExample(example); });
        cards->addWidget(card, 1);
    }
    auto* toys = new QHBoxLayout;
    toys->addWidget(label(tr("Or a toy set:"), "muted"));
    for (const Example& toy : toySets()) {
        QPushButton* choice = button(toy.title);
        connect(choice, &QPushButton::clicked, this, [onExample, &toy] { onExample(toy); });
        toys->addWidget(choice);
    }
    toys->addStretch();
    auto* column = new QWidget;
    column->setFixedWidth(800);
    auto* content = new QVBoxLayout(column);
    content->setSpacing(12);
    content->addLayout(
        pictureBeside(picture(":/icons/espalier.svg", 68), label("Espalier", "hero"),
                      label(tr("Draw a neural network, watch it learn, and take it with you."), "muted")));
    content->addSpacing(22);
    content->addWidget(label(tr("Train an example"), "heading"));
    content->addLayout(cards);
    content->addLayout(toys);
    content->addSpacing(16);
    content->addWidget(label(tr("Bring your own data"), "heading"));
    content->addWidget(dropZone(openers));
    (new QVBoxLayout(this))->addWidget(column, 0, Qt::AlignCenter);
    setFocusPolicy(Qt::ClickFocus);
}

}  // namespace espalier::ui
