// Each layer's output, parameters, arithmetic and memory, and their totals. It is worked out only while in
// sight.
#pragma once

#include <QFrame>

#include "ui/canvas/editor.h"

class QLabel;
class QTableView;

namespace espalier::ui {

class SummaryTable : public QFrame {
    Q_OBJECT
public:
    explicit SummaryTable(Editor& editor);

protected:
    void showEvent(QShowEvent* event) override;

private:
    class Model;

    void refresh();

    Editor& editor_;
    Model* model_;
    QTableView* table_;
    QLabel* totals_;
    Job job_;
};

}  // namespace espalier::ui
