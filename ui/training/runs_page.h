// All the runs of the project in a list. Those that are selected overlay their curves and show how they
// differ.
#pragma once

#include "ui/plots/curve_plot.h"
#include "ui/runs/live_run.h"

class QComboBox;
class QPushButton;
class QTableWidget;

namespace espalier::ui {

class RunsPage : public QWidget {
    Q_OBJECT
public:
    RunsPage(Document& document, LiveRun& run);

signals:
    /// One of them has become the run that the window shows.
    void runOpened();

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Entry {
        RunRecord record;
        /// Why it cannot be read; empty if it can.
        QString fault;
    };

    void reload();
    /// Of the runs on disk. It shows an Error from `work`.
    void change(const std::function<void()>& work);
    void fillList(std::vector<Entry> entries);
    std::vector<const RunRecord*> selected() const;
    void compare();
    void showDifferences(const std::vector<const RunRecord*>& runs);
    void open();
    void takeSettings();

    Document& document_;
    LiveRun& run_;
    std::vector<Entry> entries_;
    QTableWidget *list_, *differences_;
    QComboBox* figure_;
    CurvePlot* plot_;
    QLabel* hint_;
    QPushButton *open_, *take_, *rename_, *delete_;
    QTimer timer_;
    Job reader_;
};

}  // namespace espalier::ui
