// A line at the top of the window for news that belongs to no view, such as a file that would not open.
#pragma once

#include <QFrame>

class QLabel;

namespace espalier::ui {

class Banner : public QFrame {
    Q_OBJECT
public:
    Banner();

    void showError(const QString& message) { display(message, true); }
    void showNews(const QString& message) { display(message, false); }
    QString message() const;

private:
    void display(const QString& message, bool isError);

    QLabel* message_;
};

}  // namespace espalier::ui
