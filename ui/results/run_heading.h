// Says which run the results are of, switches to another, and tells when the project has moved on.
#pragma once

#include <QWidget>

#include "ui/runs/live_run.h"

class QAction;
class QComboBox;
class QLabel;
class QPushButton;

namespace espalier::ui {

class RunHeading : public QWidget {
    Q_OBJECT
public:
    RunHeading(const Document& document, LiveRun& run, QAction* train);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void listRuns();
    void refresh();
    void open(int index);

    const Document& document_;
    LiveRun& run_;
    std::vector<Path> folders_;
    QComboBox* runs_;
    QLabel *subject_, *stale_;
    QPushButton* train_;
};

}  // namespace espalier::ui
