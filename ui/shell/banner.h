// A line at the top of the window for news that belongs to no view, such as a file that would not open.
#pragma once

#include <QFrame>

class QHBoxLayout;
class QLabel;

namespace espalier::ui {

class Banner : public QFrame {
    Q_OBJECT
public:
    struct Reply {
        QString words;
        /// The banner hides first.
        std::function<void()> work;
    };

    explicit Banner(const QString& accessibleName);

    void showError(const QString& message) {
        display(message, true, {{tr("Dismiss"), [] {}}});
    }
    void offerRemedy(const QString& message, const std::vector<Reply>& replies) {
        display(message, true, replies);
    }
    void showNews(const QString& message) {
        offer(message, {{tr("Dismiss"), [] {}}});
    }
    void offer(const QString& message, const std::vector<Reply>& replies) {
        display(message, false, replies);
    }
    /// While it shows, and with its buttons left as they are.
    void reword(const QString& message);
    QString message() const;

private:
    void display(const QString& message, bool isError, const std::vector<Reply>& replies);

    QLabel* message_;
    QList<QWidget*> buttons_;
};

}  // namespace espalier::ui
