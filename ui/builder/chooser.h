// A small box over the canvas, in which something is picked by typing a few letters, or is named.
#pragma once

#include <QFrame>

#include "ui/builder/option_list.h"

class QLabel;
class QLineEdit;

namespace espalier::ui {

class Chooser : public QFrame {
    Q_OBJECT
public:
    struct Question {
        QString title;
        /// With none, the answer is what is typed.
        std::vector<Option> options;
        /// It may throw an Error, which is shown while the box stays open.
        std::function<void(int option, const QString& typed)> answer;
        QString initial, hint;
        /// The part of what is typed that options are searched for; by default, all.
        std::function<QString(const QString&)> query;
    };

    explicit Chooser(QWidget& canvas);

    /// As near to `corner` as fits.
    void ask(Question question, QPoint corner);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* /*event*/) override {}
    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override {}
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void accept();
    void dismiss();
    void fitHeight();

    Question question_;
    QLabel *title_, *note_;
    QLineEdit* field_;
    OptionList* list_;
};

}  // namespace espalier::ui
