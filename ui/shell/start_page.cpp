#include "ui/shell/start_page.h"

#include <QAction>
#include <QHBoxLayout>
#include <QPushButton>

#include "ui/common/widgets.h"
#include "ui/shell/recent_files.h"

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
    card->setFixedHeight(72);
    card->setLayout(pictureBeside(picture(example.icon, 44), label(example.title, "heading"),
                                  paragraph(example.description)));
    card->layout()->setContentsMargins(10, 2, 8, 2);
    card->layout()->setSpacing(10);
    return card;
}

QPushButton* recentEntry(const Path& path) {
    constexpr int kWidth = 250;
    auto* entry = new QPushButton;
    entry->setProperty("quiet", true);
    entry->setAccessibleName(pathText(path.filename()));
    entry->setToolTip(toolTip(pathText(path)));
    entry->setFixedHeight(2 * entry->fontMetrics().height() + 10);
    auto* lines = new QVBoxLayout(entry);
    lines->setContentsMargins(8, 4, 8, 4);
    lines->setSpacing(0);
    for (QLabel* line :
         {label(entry->accessibleName(), "heading"), label(shortPath(path.parent_path()), "muted")}) {
        line->setText(line->fontMetrics().elidedText(line->text(), Qt::ElideMiddle, kWidth));
        line->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        lines->addWidget(line);
    }
    return entry;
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
    layout->setContentsMargins(20, 11, 20, 11);
    layout->setSpacing(10);
    layout->addWidget(label(QObject::tr("Drop a table, a folder of pictures, sounds, texts or recordings, "
                                        "arrays, a project or a run here."),
                            "muted"),
                      0, Qt::AlignCenter);
    layout->addLayout(buttons);
    return zone;
}

}  // namespace

StartPage::StartPage(const QList<QAction*>& openers, const std::function<void(const Example&)>& onExample,
                     std::function<void(const Path&)> onRecent)
    : onRecent_(std::move(onRecent)), recent_(new QVBoxLayout) {
    auto* cards = new QGridLayout;
    for (const Example& example : examples()) {
        QPushButton* card = exampleCard(example);
        connect(card, &QPushButton::clicked, this, [onExample, &example] { onExample(example); });
        cards->addWidget(card, cards->count() / 3, cards->count() % 3);
    }
    auto* toys = new QHBoxLayout;
    toys->addWidget(label(tr("Or a toy set:"), "muted"));
    for (const Example& toy : toySets()) {
        QPushButton* choice = button(toy.title);
        connect(choice, &QPushButton::clicked, this, [onExample, &toy] { onExample(toy); });
        toys->addWidget(choice);
    }
    toys->addStretch();
    auto* content = new QVBoxLayout;
    content->setSpacing(12);
    content->addWidget(label(tr("Train an example"), "heading"));
    content->addLayout(cards);
    content->addLayout(toys);
    content->addWidget(label(tr("Bring your own data"), "heading"));
    content->addWidget(dropZone(openers));
    QFrame* recentCard = frame("card");
    recentCard->setLayout(recent_);
    recent_->setSpacing(0);
    recent_->setAlignment(Qt::AlignTop);
    auto* side = new QVBoxLayout;
    side->setSpacing(12);
    side->addWidget(label(tr("Recent"), "heading"));
    side->addWidget(recentCard, 1);

    auto* sheet = new QWidget;
    sheet->setMaximumWidth(1100);
    auto* grid = new QGridLayout(sheet);
    grid->setSpacing(28);
    grid->addLayout(
        pictureBeside(picture(":/icons/espalier.svg", 68), label("Espalier", "hero"),
                      label(tr("Draw a neural network, watch it learn, and take it with you."), "muted")),
        0, 0, 1, 2);
    grid->addLayout(content, 1, 0);
    grid->addLayout(side, 1, 1);
    grid->setColumnStretch(0, 7);
    grid->setColumnStretch(1, 2);
    auto* page = new QGridLayout(this);
    page->addWidget(sheet, 1, 1);
    page->setColumnStretch(1, 100);
    for (const int edge : {0, 2}) {
        page->setColumnStretch(edge, 1);
        page->setRowStretch(edge, 1);
    }
    setFocusPolicy(Qt::ClickFocus);
}

void StartPage::showEvent(QShowEvent* /*event*/) {
    while (const std::unique_ptr<QLayoutItem> old{recent_->takeAt(0)}) discard(old->widget());
    for (const QString& file : recentFiles()) {
        QPushButton* entry = recentEntry(toPath(file));
        connect(entry, &QPushButton::clicked, this, [this, file] { onRecent_(toPath(file)); });
        recent_->addWidget(entry);
    }
    if (recent_->count() == 0)
        recent_->addWidget(paragraph(tr("What you open or save will be listed here.")));
}

}  // namespace espalier::ui
