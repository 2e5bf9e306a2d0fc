// Small widgets and conversions that all the views use. Labels show users' text as text, never as markup.
#pragma once

#include <QFrame>
#include <QLabel>

#include "core/project/problem.h"
#include "core/project/project.h"
#include "ui/common/wording.h"

class QDropEvent;
class QListWidget;
class QPushButton;
class QTabWidget;
class QTableView;
class QTableWidget;
class QToolButton;

namespace espalier::ui {

QString pathText(const Path& path);
Path toPath(const QString& name);
/// "32 × 14 × 14"
QString shapeText(const Shape& shape);
/// With the home folder as ~.
QString shortPath(const Path& path);
QString toolTip(const QString& plain);

/// Empty unless just one file or folder is dragged.
QString droppedFile(const QDropEvent& event);

/// `role` is one of those in style.qss.
QLabel* label(const QString& words = {}, const char* role = "body");
QLabel* paragraph(const QString& words = {}, const char* role = "muted");
QPushButton* button(const QString& words);
QPushButton* button(QAction* action);
QToolButton* toolButton(QAction* action);
/// Deletes it once the signal that is being handled, which may be its own, has been.
void discard(QWidget* widget);
void setRole(QLabel& label, const char* role);
/// `name` is one of those in style.qss.
QFrame* frame(const char* name);
QFrame* inCard(QWidget* content);
/// Its pages take no more room than they are given.
QFrame* cardOf(QTabWidget* tabs);
/// Puts `content` in a side panel that scrolls.
QFrame* sidePanel(QLayout* content);
/// Read-only, with no grid, and selected by rows.
void makePlain(QTableView& table);
QTableWidget* plainTable(const QStringList& headings, const QString& accessibleName);
QIcon iconOf(Problem::Severity severity);
/// An empty list hides.
void showProblems(QListWidget& list, const std::vector<Problem>& problems);

/// A figure under its caption.
class Figure : public QFrame {
    Q_OBJECT
public:
    explicit Figure(const QString& caption);

    void setCaption(const QString& caption);
    /// Gives its caption the role whose colour stands for it elsewhere.
    void setKey(const char* role);
    /// Empty shows a dash.
    void setValue(const QString& value);
    /// A small line under the value, which says what it is of.
    void setNote(const QString& note);
    QString value() const { return value_->text(); }

private:
    QLabel* caption_;
    QLabel* value_;
    QLabel* note_;
};

}  // namespace espalier::ui
