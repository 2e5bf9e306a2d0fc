// The buttons and the keys that relabel or exclude the chosen pictures.
#pragma once

#include <QWidget>

#include "ui/document/document.h"

class QPushButton;

namespace espalier::ui {

class LabelBar : public QWidget {
    Q_OBJECT

public:
    struct Subject {
        /// Rows of the document's pictures.
        std::function<Rows()> chosen;
        /// Empty where there is none. The function may be null.
        std::function<std::string(int32_t row)> suggestionFor;
    };

    enum class Form { WithClasses, Narrow };

    /// The keys work while the focus is in `host`.
    LabelBar(Document& document, QWidget& host, Subject subject, Form form = Form::WithClasses);

    /// Call it when the choice has changed.
    void refresh();

signals:
    void labelled();

private:
    void give(const std::string& label, const Rows& rows);
    void askForClass();
    void acceptSuggestions();

    Document& document_;
    Subject subject_;
    Form form_;
    Names classes_;
    QList<QPushButton*> classButtons_;
    QPushButton *other_, *accept_, *exclude_;
};

}  // namespace espalier::ui
