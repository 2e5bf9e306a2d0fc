// Small widgets and conversions that all the views use. Labels show users' text as text, never as markup.
#pragma once

#include <QFrame>
#include <QLabel>

#include "core/project/problem.h"
#include "core/project/project.h"

class QListWidget;
class QPushButton;
class QTableWidget;

namespace espalier::ui {

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}
QString pathText(const Path& path);
Path toPath(const QString& name);
/// With the home folder as ~.
QString shortPath(const Path& path);
/// "weight_decay" becomes "Weight decay", and an error's text becomes a sentence.
QString caption(std::string_view key);
QString sentence(const QString& message);
QString toolTip(const QString& plain);

/// `role` is one of those in style.qss.
QLabel* label(const QString& words = {}, const char* role = "body");
QLabel* paragraph(const QString& words = {}, const char* role = "muted");
QPushButton* button(const QString& words);
void setRole(QLabel& label, const char* role);
/// `name` is one of those in style.qss.
QFrame* frame(const char* name);
/// Puts `content` in a side panel that scrolls.
QFrame* sidePanel(QLayout* content);
QTableWidget* plainTable(const QStringList& headings, const QString& accessibleName);
/// Each item's user data is its problem's layer. An empty list hides.
void showProblems(QListWidget& list, const std::vector<Problem>& problems);

/// A figure under its caption.
class Figure : public QFrame {
    Q_OBJECT
public:
    explicit Figure(const QString& caption);

    void setCaption(const QString& caption);
    /// Marks it with the colour that stands for it elsewhere.
    void setKey(const QColor& colour);
    /// Empty shows a dash.
    void setValue(const QString& value);
    QString value() const { return value_->text(); }

private:
    QLabel* caption_;
    QLabel* value_;
};

}  // namespace espalier::ui
