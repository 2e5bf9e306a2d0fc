// The Improve tab: a search for better designs within a time, and the best for each size.
#pragma once

#include <QWidget>

#include "core/sweep/improvement.h"
#include "ui/runs/live_run.h"

class QLabel;
class QProgressBar;
class QPushButton;
class QSpinBox;
class QTableWidget;

namespace espalier::ui {

class TrialPlot;

class ImproveView : public QWidget {
    Q_OBJECT
public:
    ImproveView(Document& document, const LiveRun& run);
    ~ImproveView() override { *stopping_ = true; }

    /// Does nothing while a search goes on.
    void start();
    bool isSearching() const { return job_.isRunning(); }

signals:
    void refused(const QString& reason);
    void designUsed(const QString& news);

private:
    void reset();
    void refresh();
    void fillTable();
    QString statusText() const;
    /// The selected one, or else the best; null if there is neither.
    const Design* chosen() const;
    void useDesign();

    Document& document_;
    const LiveRun& run_;
    QSpinBox* seconds_;
    QPushButton *start_, *use_;
    QProgressBar* progress_;
    QLabel *status_, *cautions_;
    QTableWidget* table_;
    TrialPlot* plot_;
    /// That which the designs were judged on.
    std::shared_ptr<const Dataset> dataset_;
    Improvement found_;
    Improvement setAside_;
    int64_t selected_ = 0;
    /// Each search has its own, which also tells its news from an older one's.
    std::shared_ptr<std::atomic<bool>> stopping_ = std::make_shared<std::atomic<bool>>();
    Job job_;
};

}  // namespace espalier::ui
