// The Results place: how the run did, its score on the test set, and its export.
#pragma once

#include "ui/common/job.h"
#include "ui/common/widgets.h"
#include "ui/training/live_run.h"

class QPushButton;
class QStackedLayout;
class QTableWidget;

namespace espalier::ui {

class ResultsView : public QWidget {
    Q_OBJECT
public:
    /// `exports` are shown as buttons.
    ResultsView(LiveRun& run, const QList<QAction*>& exports);

private:
    QWidget* makePanel(const QList<QAction*>& exports);
    void reset();
    void refresh();
    void showEpochs();
    void scoreTestSet();

    LiveRun& run_;
    Job scorer_;
    QStackedLayout* pages_;
    Figure *bestEpoch_, *validation_, *test_;
    QTableWidget* epochs_;
    QPushButton* scoreButton_ = nullptr;
    QLabel* scoreNote_ = nullptr;
    /// The step at which the test score was asked for.
    int64_t scoredStep_ = -1;
};

}  // namespace espalier::ui
