// The Results tab: the verdict on a run's best checkpoint, what it gets wrong, and its export.
#pragma once

#include "ui/common/actions.h"
#include "ui/common/widgets.h"
#include "ui/document/document.h"
#include "ui/results/evaluation.h"
#include "ui/runs/live_run.h"

class QComboBox;
class QStackedLayout;
class QTabWidget;

namespace espalier::ui {

class AnomalyResults;
class CodesPage;
class ConfusionMatrix;
class ForecastResults;
class OutcomePlots;
class SampleList;
class SceneResults;
class ThresholdBox;
class TryPage;
class VerdictCard;
class WhyPage;

class ResultsView : public QWidget {
    Q_OBJECT
public:
    ResultsView(Document& document, LiveRun& run, const Actions& actions);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeDetails();
    QWidget* makePanel();
    void reset();
    void refresh();
    /// The samples that a run is judged on: a part of its own data, or a file that takes the test set's
    /// place.
    using Subject = std::pair<Part, Path>;
    void judge(const Subject& subject);
    void askForFile();
    void offerNextStep(const Verdict& verdict, const Evaluation& evaluation);
    /// Trying it out needs no data, and so does not wait for the verdict.
    void loadModel();
    void setThreshold(std::optional<double> threshold, std::optional<Costs> costs);
    void setFalseAlarms(double share);
    void showHead();
    /// Most tabs need the width of the list of samples too.
    void makeRoom();
    void tryRow(int row);
    void display(const std::shared_ptr<const Evaluation>& evaluation);
    /// The baselines take longer than the network, so the verdict follows its own results.
    void findVerdict(const std::shared_ptr<const Evaluation>& evaluation);
    void displayVerdict(const Evaluation& evaluation);
    void withdraw(const QString& headline, const QString& explanation = {});

    Document& document_;
    LiveRun& run_;
    const Actions& actions_;
    QStackedLayout* pages_;
    VerdictCard* verdict_;
    QTabWidget* tabs_;
    /// Which target the results are of, where there are several heads.
    QComboBox* head_;
    /// The user's choice, which outlasts scoring anew. -1 for none.
    int chosenTab_ = -1;
    ConfusionMatrix* confusion_;
    SceneResults* scenes_;
    ForecastResults* forecasts_;
    AnomalyResults* anomalies_;
    OutcomePlots* plots_;
    WhyPage* why_;
    CodesPage* codes_;
    TryPage* try_;
    ThresholdBox* threshold_;
    SampleList* samples_;
    Figure* test_;
    QPushButton *testButton_, *fileButton_, *validationButton_, *judgeButton_;
    Subject judged_{Part::Validation, {}};
    /// Those of the weights of that step, as they were saved at that time.
    std::map<Subject, std::shared_ptr<const Evaluation>> evaluations_;
    std::map<Subject, Verdict> verdicts_;
    int64_t evaluatedStep_ = -1;
    std::filesystem::file_time_type evaluatedSave_;
    Job judge_, loader_, writer_;
};

}  // namespace espalier::ui
