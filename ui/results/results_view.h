// The Results tab: the verdict on a run's best checkpoint, what it gets wrong, and its export.
#pragma once

#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/results/evaluation.h"
#include "ui/runs/live_run.h"

class QStackedLayout;
class QTabWidget;

namespace espalier::ui {

class ConfusionMatrix;
class OutcomePlots;
class SampleList;
class ThresholdBox;
class TryPage;
class VerdictCard;
class WhyPage;

class ResultsView : public QWidget {
    Q_OBJECT
public:
    /// `exports` are shown as buttons.
    ResultsView(const Document& document, LiveRun& run, const QList<QAction*>& exports);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeDetails();
    QWidget* makePanel(const QList<QAction*>& exports);
    void reset();
    void refresh();
    void judge(Part part);
    /// Trying it out needs no data, and so does not wait for the verdict.
    void loadModel();
    void setThreshold(std::optional<double> threshold);
    void display(const std::shared_ptr<const Evaluation>& evaluation);
    /// The baselines take longer than the network, so the verdict follows its own results.
    void findVerdict(const std::shared_ptr<const Evaluation>& evaluation);
    void displayVerdict(const Evaluation& evaluation);
    void withdraw(const QString& headline, const QString& explanation = {});

    const Document& document_;
    LiveRun& run_;
    QStackedLayout* pages_;
    VerdictCard* verdict_;
    QTabWidget* tabs_;
    ConfusionMatrix* confusion_;
    OutcomePlots* plots_;
    WhyPage* why_;
    TryPage* try_;
    ThresholdBox* threshold_;
    SampleList* samples_;
    Figure* test_;
    QPushButton *testButton_, *validationButton_, *judgeButton_;
    Part judgedPart_ = Part::Validation;
    /// Those of the weights of that step, as they were saved at that time.
    std::map<Part, std::shared_ptr<const Evaluation>> evaluations_;
    std::map<Part, Verdict> verdicts_;
    int64_t evaluatedStep_ = -1;
    std::filesystem::file_time_type evaluatedSave_;
    Job judge_, loader_, writer_;
};

}  // namespace espalier::ui
