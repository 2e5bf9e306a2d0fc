// The Train tab: the run as it goes, and the project's other runs, beside the training settings.
#pragma once

#include "ui/common/actions.h"
#include "ui/common/widgets.h"
#include "ui/runs/live_run.h"

class QTabWidget;

namespace espalier::ui {

class TrainView : public QWidget {
    Q_OBJECT
public:
    enum class Page { Curves, Layers, Predictions, Runs, Rate };

    TrainView(Document& document, LiveRun& run, const RunActions& actions);

    void turnTo(Page page);

signals:
    void refused(const QString& reason);

private:
    QWidget* makePages(const RunActions& actions);
    void refresh();
    QString statusText() const;

    Document& document_;
    LiveRun& run_;
    QLabel* status_;
    Figure *epoch_, *loss_, *metric_, *speed_, *timeLeft_;
    QTabWidget* pages_;
};

}  // namespace espalier::ui
