// Small widgets and conversions that all the views use. Labels show users' text as text, never as markup.
#pragma once

#include <QFrame>
#include <QLabel>

#include "core/project/problem.h"
#include "core/project/project.h"

class QDropEvent;
class QListWidget;
class QPushButton;
class QTabWidget;
class QTableView;
class QTableWidget;
class QToolButton;

namespace espalier::ui {

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}
QString pathText(const Path& path);
Path toPath(const QString& name);
/// "32 × 14 × 14"
QString shapeText(const Shape& shape);
/// With the home folder as ~.
QString shortPath(const Path& path);
/// "weight_decay" becomes "Weight decay", and an error's text becomes a sentence.
QString caption(std::string_view key);
QString sentence(const QString& message);
QString toolTip(const QString& plain);
/// "2 min 5 s"
QString durationText(double seconds);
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
    QString value() const { return value_->text(); }

private:
    QLabel* caption_;
    QLabel* value_;
};

}  // namespace espalier::ui
