#include "ui/common/widgets.h"

#include <QAction>
#include <QDir>
#include <QDropEvent>
#include <QHeaderView>
#include <QListWidget>
#include <QMimeData>
#include <QPushButton>
#include <QScrollArea>
#include <QStyle>
#include <QTabWidget>
#include <QTableWidget>
#include <QToolButton>
#include <QVBoxLayout>

#include "ui/common/theme.h"

namespace espalier::ui {

QString pathText(const Path& path) { return QFile::decodeName(path.c_str()); }

Path toPath(const QString& name) { return QFile::encodeName(name).toStdString(); }

QString shapeText(const Shape& shape) {
    QStringList lengths;
    for (const int64_t length : withoutBatch(shape)) lengths << QString::number(length);
    return lengths.join(" × ");
}

QString shortPath(const Path& path) {
    const QString full = pathText(path);
    return full.startsWith(QDir::homePath() + '/') ? '~' + full.mid(QDir::homePath().size()) : full;
}

QString toolTip(const QString& plain) { return "<p>" + plain.toHtmlEscaped() + "</p>"; }

QString droppedFile(const QDropEvent& event) {
    const QList<QUrl> urls = event.mimeData()->urls();
    return urls.size() == 1 ? urls.front().toLocalFile() : QString();
}

QLabel* label(const QString& words, const char* role) {
    auto* label = new QLabel(words);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", role);
    return label;
}

QLabel* paragraph(const QString& words, const char* role) {
    QLabel* wrapped = label(words, role);
    wrapped->setWordWrap(true);
    wrapped->setMinimumWidth(1);  // A long word must not widen the window.
    return wrapped;
}

QPushButton* button(const QString& words) {
    auto* button = new QPushButton(words);
    button->setAccessibleName(words);
    return button;
}

QPushButton* button(QAction* action) {
    QPushButton* push = button(action->iconText());
    push->setIcon(action->icon());
    push->setToolTip(action->toolTip());
    push->setEnabled(action->isEnabled());
    QObject::connect(push, &QPushButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, push, &QWidget::setEnabled);
    return push;
}

QToolButton* toolButton(QAction* action) {
    auto* tool = new QToolButton;
    tool->setDefaultAction(action);
    tool->setAccessibleName(action->iconText());
    tool->setProperty("quiet", true);
    tool->setFocusPolicy(Qt::NoFocus);  // Its action has a key and a place in a menu.
    return tool;
}

void discard(QWidget* widget) {
    widget->hide();
    widget->deleteLater();
}

void setRole(QLabel& label, const char* role) {
    if (label.property("role") == role) return;
    label.setProperty("role", role);
    label.style()->polish(&label);
}

QFrame* frame(const char* name) {
    auto* frame = new QFrame;
    frame->setObjectName(name);
    return frame;
}

QFrame* inCard(QWidget* content) {
    QFrame* card = frame("card");
    auto* layout = new QVBoxLayout(card);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(content);
    return card;
}

QFrame* cardOf(QTabWidget* tabs) {
    QFrame* card = frame("card");
    auto* layout = new QVBoxLayout(card);
    layout->setContentsMargins(9, 2, 9, 6);
    layout->addWidget(tabs);
    tabs->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    return card;
}

QFrame* sidePanel(QLayout* content) {
    QFrame* scrolled = frame("scrolled");
    content->setContentsMargins(16, 14, 14, 14);
    content->setSpacing(10);
    scrolled->setLayout(content);
    auto* area = new QScrollArea;
    area->setWidget(scrolled);
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setFocusPolicy(Qt::NoFocus);
    QFrame* panel = frame("rightPanel");
    panel->setFixedWidth(304);
    auto* layout = new QVBoxLayout(panel);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(area);
    return panel;
}

void makePlain(QTableView& table) {
    table.horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    table.horizontalHeader()->setHighlightSections(false);
    table.horizontalHeader()->setStretchLastSection(true);
    table.verticalHeader()->hide();
    table.verticalHeader()->setDefaultSectionSize(34);
    table.setShowGrid(false);
    table.setWordWrap(false);
    table.setTabKeyNavigation(false);
    table.setEditTriggers(QAbstractItemView::NoEditTriggers);
    table.setSelectionBehavior(QAbstractItemView::SelectRows);
    table.setSelectionMode(QAbstractItemView::SingleSelection);
}

QTableWidget* plainTable(const QStringList& headings, const QString& accessibleName) {
    auto* table = new QTableWidget(0, static_cast<int>(headings.size()));
    table->setAccessibleName(accessibleName);
    table->setHorizontalHeaderLabels(headings);
    makePlain(*table);
    return table;
}

QIcon iconOf(Problem::Severity severity) {
    using theme::Colours;
    return severity == Problem::Severity::Error     ? theme::icon("error", &Colours::error)
           : severity == Problem::Severity::Warning ? theme::icon("warning", &Colours::warning)
                                                    : theme::icon("note");
}

void showProblems(QListWidget& list, const std::vector<Problem>& problems) {
    list.clear();
    list.setWordWrap(true);
    list.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const Problem& problem : problems) {
        auto* item = new QListWidgetItem(iconOf(problem.severity), sentence(text(problem.message)), &list);
        item->setData(Qt::AccessibleDescriptionRole, caption(problem.severityName()));
    }
    constexpr int kLettersInALine = 120;
    list.ensurePolished();
    int height = 12;
    for (int row = 0; row < list.count(); ++row) {
        const int lines = 1 + static_cast<int>(problems[row].message.size()) / kLettersInALine;
        height += 14 + lines * list.fontMetrics().height();
    }
    list.setFixedHeight(std::min(height, 134));
    list.setVisible(!problems.empty());
}

Figure::Figure(const QString& caption)
    : caption_(label({}, "muted")), value_(label({}, "figure")), note_(label({}, "small")) {
    setObjectName("card");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(14, 10, 14, 10);
    layout->setSpacing(2);
    for (QLabel* part : {caption_, value_, note_}) {
        part->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        layout->addWidget(part);
    }
    setCaption(caption);
    setValue({});
    note_->hide();
}

void Figure::setNote(const QString& note) {
    note_->setText(note);
    note_->show();
    layout()->setContentsMargins(14, 6, 14, 6);
    layout()->setSpacing(0);
}

void Figure::setCaption(const QString& caption) {
    caption_->setText(caption);
    setAccessibleName(caption);
}

void Figure::setKey(const char* role) { setRole(*caption_, role); }

void Figure::setValue(const QString& value) { value_->setText(value.isEmpty() ? "–" : value); }

}  // namespace espalier::ui
