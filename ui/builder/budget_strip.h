// A board's flash and RAM, and how much of each the network would take in int8.
#pragma once

#include <QFrame>

#include "ui/document/document.h"

class QComboBox;
class QLabel;
class QSpinBox;

namespace espalier::ui {

class BudgetStrip : public QFrame {
    Q_OBJECT
public:
    /// It shows while the project has a budget. `toggle` gives it one, or takes it away.
    BudgetStrip(Document& document, QAction& toggle);

private:
    void refresh();
    void setBudget(int64_t flash, int64_t ram);

    Document& document_;
    QAction& toggle_;
    QComboBox* board_;
    QSpinBox *flash_, *ram_;
    QLabel *flashUsed_, *ramUsed_;
};

}  // namespace espalier::ui
