// What the window shows before anything is open: examples, recent files, and ways to bring data.
#pragma once

#include <QVBoxLayout>
#include <QWidget>

#include "ui/shell/examples.h"

namespace espalier::ui {

class StartPage : public QWidget {
    Q_OBJECT
public:
    /// `openers` are shown as buttons, the first as the main one.
    StartPage(const QList<QAction*>& openers, const std::function<void(const Example&)>& onExample,
              std::function<void(const Path&)> onRecent);

protected:
    void showEvent(QShowEvent* event) override;

private:
    std::function<void(const Path&)> onRecent_;
    QVBoxLayout* recent_;
};

}  // namespace espalier::ui
