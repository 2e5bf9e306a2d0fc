#include "ui/results/results_view.h"

#include <QAction>
#include <QComboBox>
#include <QHBoxLayout>
#include <QPushButton>
#include <QStackedLayout>
#include <QTabWidget>
#include <unordered_set>

#include "core/analysis/calibrating.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/pretrained/start.h"
#include "core/train/fork.h"
#include "ui/data/sample_parts.h"
#include "ui/document/dialogs.h"
#include "ui/results/anomaly_results.h"
#include "ui/results/codes_page.h"
#include "ui/results/confusion_matrix.h"
#include "ui/results/epoch_table.h"
#include "ui/results/forecast_results.h"
#include "ui/results/job_button.h"
#include "ui/results/outcome_plots.h"
#include "ui/results/run_heading.h"
#include "ui/results/sample_list.h"
#include "ui/results/scene_results.h"
#include "ui/results/threshold_box.h"
#include "ui/results/try_page.h"
#include "ui/results/verdict_card.h"
#include "ui/results/why_page.h"
#include "ui/runs/caution_label.h"

namespace espalier::ui {
namespace {

enum DetailTab {
    ConfusionTab,
    ScenesTab,
    ForecastTab,
    AnomaliesTab,
    PlotsTab,
    WhyTab,
    CodesTab,
    TryTab,
    EpochsTab
};

std::shared_ptr<const Dataset> withTestData(Dataset dataset, const Model& model, const Path& path,
                                            const OnProgress& onProgress) {
    auto [samples, table] = loadOtherData(model.project.data, model.schema, path, true, onProgress);
    dataset.ownTestRows = samples.labelledRows();
    if (dataset.ownTestRows.empty())
        throw Error("no row of {} has a target. Predict it under Try it instead.", named(path));
    const std::unordered_set<uint64_t> learnt = [&] {
        std::unordered_set<uint64_t> keys;
        for (const int32_t row :
             dataset.samples.contentKeys.empty() ? Rows() : dataset.binding.split.training)
            keys.insert(dataset.samples.contentKeys[row]);
        return keys;
    }();
    const auto seen =
        std::ranges::count_if(samples.contentKeys, [&](uint64_t key) { return learnt.contains(key); });
    dataset.change = seen > 0
                         ? fmt::format("The network was trained on {} of these, which flatters the score.",
                                       countText(seen).toStdString())
                         : "";
    if (const int64_t lacking = samples.count - std::ssize(dataset.ownTestRows); lacking > 0)
        dataset.change += fmt::format(" Not scored: {}.", counted(lacking, "row"));
    for (const Problem& note : samples.notes)
        dataset.change += ' ' + sentence(text(note.message)).toStdString();
    dataset.ownTest = std::move(samples);
    dataset.ownTestTable = std::move(table);
    return std::make_shared<const Dataset>(std::move(dataset));
}

double plainScoreOf(const Evaluation& evaluation) {
    return evaluation.schema.task().standingOf(evaluation.outcomes.errors, evaluation.outcomes).score.value;
}

}  // namespace

ResultsView::ResultsView(Document& document, LiveRun& run, const Actions& actions)
    : document_(document),
      run_(run),
      actions_(actions),
      pages_(new QStackedLayout(this)),
      verdict_(new VerdictCard),
      tabs_(new QTabWidget),
      head_(new QComboBox),
      confusion_(new ConfusionMatrix),
      scenes_(new SceneResults),
      forecasts_(new ForecastResults(document)),
      anomalies_(new AnomalyResults),
      plots_(new OutcomePlots),
      why_(new WhyPage),
      codes_(new CodesPage),
      try_(new TryPage(document)),
      threshold_(new ThresholdBox),
      samples_(new SampleList),
      test_(new Figure({})),
      testButton_(button(tr("Score the test set"))),
      fileButton_(button(tr("Score other data..."))),
      validationButton_(button(tr("Back to the validation set"))) {
    samples_->offerLabels(document);
    QLabel* nothingYet = paragraph(tr("Train the network, and its results will be here."));
    nothingYet->setAlignment(Qt::AlignCenter);
    pages_->addWidget(nothingYet);
    auto* results = new QWidget;
    auto* layout = new QHBoxLayout(results);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(makeDetails(), 1);
    layout->addWidget(makePanel());
    pages_->addWidget(results);

    connect(&run, &LiveRun::replaced, this, &ResultsView::reset);
    connect(&run, &LiveRun::changed, this, &ResultsView::refresh);
    connect(&document, &Document::dataChanged, this, [this] {
        if (evaluations_.empty() && !judge_.isRunning())
            evaluatedStep_ = -1;  // Data that was missing may be back.
        refresh();
    });
    connect(confusion_, &ConfusionMatrix::cellChosen, samples_, &SampleList::showCell);
    connect(samples_, &SampleList::rowClicked, this, &ResultsView::tryRow);
    connect(head_, &QComboBox::activated, this, &ResultsView::showHead);
    connect(tabs_, &QTabWidget::tabBarClicked, this, [this](int tab) { chosenTab_ = tab; });
    connect(threshold_, &ThresholdBox::chosen, this, &ResultsView::setThreshold);
    connect(&writer_, &Job::failed, threshold_, &ThresholdBox::complain);
    connect(&writer_, &Job::failed, anomalies_, &AnomalyResults::complain);
    connect(anomalies_, &AnomalyResults::falseAlarmsChosen, this, &ResultsView::setFalseAlarms);
    connect(testButton_, &QPushButton::clicked, this, [this] { judge({Part::Test, {}}); });
    connect(fileButton_, &QPushButton::clicked, this, &ResultsView::askForFile);
    connect(validationButton_, &QPushButton::clicked, this, [this] { judge({Part::Validation, {}}); });
    connect(&judge_, &Job::progressed, this,
            [this](double share) { verdict_->reword(tr("Scoring… %1%").arg(qRound(100 * share))); });
    connect(&judge_, &Job::failed, this, [this](const QString& message) {
        withdraw(tr("No verdict"), sentence(message));
        if (chosenTab_ < 0 && run_.schema().target.scene) tabs_->setCurrentIndex(TryTab);
    });
    judgeButton_ = new JobButton(
        judge_, [this] { verdict_->say(tr("No verdict"), tr("Scoring was cancelled.")); },
        [this] { judge(Subject(judged_)); });
    verdict_->layout()->addWidget(judgeButton_);
    verdict_->layout()->setAlignment(judgeButton_, Qt::AlignTop);
}

QWidget* ResultsView::makeDetails() {
    auto* matrix = new QWidget;
    auto* inMatrix = new QVBoxLayout(matrix);
    inMatrix->setContentsMargins(4, 6, 0, 0);
    inMatrix->addWidget(confusion_, 1);
    inMatrix->addWidget(
        paragraph(tr("True classes run down, and predicted ones across. Click a cell for its samples.")));
    tabs_->addTab(matrix, tr("Confusion"));
    tabs_->addTab(scenes_, tr("Errors"));
    tabs_->addTab(forecasts_, tr("Forecasts"));
    tabs_->addTab(anomalies_, tr("Scores"));
    tabs_->addTab(plots_, {});
    tabs_->addTab(why_, tr("Why"));
    tabs_->addTab(codes_, tr("Codes"));
    tabs_->setTabVisible(CodesTab, false);
    tabs_->addTab(try_, tr("Try it"));
    tabs_->addTab(new EpochTable(run_), tr("Epochs"));
    head_->setAccessibleName(tr("Target shown"));
    head_->setMaximumWidth(200);
    QFrame* card = cardOf(tabs_);
    for (QWidget* half : std::array<QWidget*, 2>{card, samples_})
        half->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Expanding);
    auto* halves = new QHBoxLayout;
    halves->addWidget(card, 8);
    halves->addWidget(samples_, 5);
    connect(tabs_, &QTabWidget::currentChanged, this, &ResultsView::makeRoom);
    auto* details = new QWidget;
    auto* layout = new QVBoxLayout(details);
    layout->setContentsMargins(20, 10, 20, 12);
    layout->setSpacing(8);
    auto* heading = new QHBoxLayout;
    heading->addWidget(new RunHeading(document_, run_, actions_.run.train), 1);
    heading->addWidget(head_);
    layout->addLayout(heading);
    layout->addWidget(verdict_);
    layout->addWidget(new CautionLabel(run_));
    layout->addLayout(halves, 1);
    return details;
}

QWidget* ResultsView::makePanel() {
    auto* content = new QVBoxLayout;
    content->addWidget(threshold_);
    content->addWidget(label(tr("Test"), "heading"));
    content->addWidget(paragraph(tr(
        "Training never saw these samples. Score them last: each choice made by their score flatters it.")));
    for (QWidget* part : std::array<QWidget*, 4>{test_, testButton_, fileButton_, validationButton_})
        content->addWidget(part);
    content->addSpacing(8);
    content->addWidget(label(tr("Export"), "heading"));
    content->addWidget(paragraph(tr("The model for other programs, or a report for people.")));
    QPushButton* exporting = button(actions_.exportModel);
    exporting->setProperty("fix", true);
    content->addWidget(exporting);
    content->addStretch();
    QFrame* panel = sidePanel(content);
    panel->setFixedWidth(232);
    return panel;
}

void ResultsView::reset() {
    tabs_->setTabText(PlotsTab, pageOf(run_.schema()).plotsTitle());
    head_->clear();
    for (const TargetSchema* target : run_.schema().targets())
        head_->addItem(tr("Results for %1").arg(text(target->name())));
    head_->setVisible(head_->count() > 1);
    evaluatedStep_ = chosenTab_ = -1;
}

void ResultsView::makeRoom() {
    const int tab = tabs_->currentIndex();
    const bool hasNoOtherList =
        (tab == PlotsTab && !tabs_->isTabVisible(ConfusionTab) && !tabs_->isTabVisible(ScenesTab)) ||
        (tab == AnomaliesTab && run_.schema().hasPictures());
    samples_->setMaximumWidth(tab == ConfusionTab || tab == EpochsTab || hasNoOtherList ? QWIDGETSIZE_MAX
                                                                                        : 0);
}

void ResultsView::showHead() {
    evaluations_.clear();
    verdicts_.clear();
    withdraw(tr("Scoring…"));
    judge(Subject(judged_));
}

void ResultsView::tryRow(int row) {
    const auto shown = evaluations_.find(judged_);
    if (shown != evaluations_.end() && shown->second->table() != nullptr &&
        try_->load(*shown->second->table(), row, shown->second->samples()))
        tabs_->setCurrentIndex(chosenTab_ = TryTab);
}

void ResultsView::showEvent(QShowEvent* /*event*/) { refresh(); }

void ResultsView::refresh() {
    const RunStatus& status = run_.status();
    pages_->setCurrentIndex(status.step > 0 || run_.hasWeights() ? 1 : 0);
    testButton_->setEnabled(run_.hasWeights() && !run_.record().isImported);
    fileButton_->setEnabled(testButton_->isEnabled());
    if (status.step != evaluatedStep_ || run_.record().saved != evaluatedSave_) {
        judge_.cancel();
        loader_.cancel();
        judgeButton_->hide();
        evaluations_.clear();
        verdicts_.clear();
        if (tabs_->isTabVisible(TryTab)) tabs_->setTabVisible(TryTab, false);
        test_->hide();
        withdraw(run_.hasWeights() ? tr("Scoring…") : tr("No verdict yet"),
                 run_.hasWeights() ? QString()
                 : status.state == RunState::Failed
                     ? tr("The run failed before its first epoch ended.")
                     : tr("There will be one when the run ends or is paused."));
        if (isVisible() && run_.hasWeights() && !document_.isLoading()) {
            loadModel();
            judge({Part::Validation, {}});
        }
    }
}

void ResultsView::askForFile() {
    const bool isFolder = std::filesystem::is_directory(run_.record().project.data.path);
    const Path path = askForExisting(*window(), tr("Score Labelled Data"),
                                     isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile);
    if (path.empty()) return;
    // It may have been changed since it was last scored.
    evaluations_.erase({Part::Test, path});
    verdicts_.erase({Part::Test, path});
    judge({Part::Test, path});
}

void ResultsView::judge(const Subject& subject) {
    judged_ = subject;
    judgeButton_->hide();
    test_->hide();
    evaluatedStep_ = run_.status().step;
    evaluatedSave_ = run_.record().saved;
    judge_.cancel();
    if (evaluations_.contains(subject)) return display(evaluations_[subject]);
    verdict_->say(tr("Scoring…"));
    judge_.start([this, subject, head = std::max(0, head_->currentIndex()), folder = run_.folder(),
                  load = run_.loaderOf(Which::Best)](const OnProgress& onProgress) {
        const auto& [part, file] = subject;
        ModelSnapshot best = load(onProgress);
        const auto model =
            std::make_shared<const Model>(head == 0 ? std::move(best.model) : best.model.withHeadFirst(head));
        if (!file.empty())
            best.dataset = withTestData(*best.dataset, *model, file, [&](double) { onProgress(0); });
        OwnOutcomes own =
            ownOutcomes(*model, *best.dataset, part, Device(), [&](double share) { onProgress(share / 2); });
        if (part == Part::Test && file.empty()) noteTested(folder, best.step);
        auto evaluation = std::make_shared<Evaluation>(Evaluation{
            {part, model->schema, best.dataset, std::move(own.held)}, model, std::move(own.training)});
        return [this, evaluation] { display(evaluations_[judged_] = evaluation); };
    });
}

void ResultsView::loadModel() {
    loader_.start([this, folder = run_.folder()](const OnProgress&) {
        return [this, model = std::make_shared<const Model>(
                          loadCheckpoint(checkpointPath(folder, Which::Best), Tensors::WeightsOnly).model)] {
            try_->display(model);
            tabs_->setTabVisible(TryTab, true);
            if (run_.record().isImported) tabs_->setCurrentIndex(TryTab);
        };
    });
}

void ResultsView::setThreshold(std::optional<double> threshold, std::optional<Costs> costs) {
    if (run_.isActive())
        return threshold_->complain(tr("Stop the run first, as a better epoch would replace these weights."));
    if (costs) chosenTab_ = PlotsTab;
    writer_.start([threshold, costs, folder = run_.folder()](const OnProgress&) {
        RunFolder::open(folder).setThreshold(threshold, costs);
        return [] {};  // The run notices that its files have changed.
    });
}

void ResultsView::setFalseAlarms(double share) {
    if (run_.isActive())
        return anomalies_->complain(tr("Stop the run first, as a better epoch would replace these weights."));
    writer_.start(
        [share, folder = run_.folder(), load = run_.loaderOf(Which::Best)](const OnProgress& onProgress) {
            const std::shared_ptr<const Dataset> dataset = load(onProgress).dataset;
            RunFolder::open(folder).amendBest([&](Model& model) {
                model.project.training.settings["false_alarms"] = share;
                calibrate(model, *dataset, {});
            });
            return [] {};
        });
}

void ResultsView::display(const std::shared_ptr<const Evaluation>& evaluation) {
    const bool isTest = judged_ == Subject(Part::Test, {}), hasConfusion = evaluation->page().hasMistakes();
    samples_->display(evaluation);
    if (!evaluation->schema.target.isAnomaly()) plots_->display(evaluation);
    why_->display(evaluation);
    try_->explainWith(evaluation);
    tabs_->setTabText(PlotsTab, evaluation->page().plotsTitle());
    threshold_->display(evaluation);
    if (hasConfusion) confusion_->display(*evaluation);
    const bool isFirst = samples_->isHidden();
    samples_->show();
    tabs_->setTabVisible(ConfusionTab, hasConfusion);
    const TargetSchema& target = evaluation->schema.target;
    if (target.scene) scenes_->display(evaluation);
    tabs_->setTabVisible(ScenesTab, target.scene.has_value());
    if (target.isForecast()) forecasts_->display(evaluation, std::ssize(run_.epochs()));
    tabs_->setTabVisible(ForecastTab, target.isForecast());
    if (target.isAnomaly()) anomalies_->display(evaluation);
    tabs_->setTabVisible(AnomaliesTab, target.isAnomaly());
    tabs_->setTabVisible(PlotsTab, !target.isAnomaly() && (!target.scene || !target.classNames().empty()));
    const bool hasCodes = codes_->display(evaluation);
    tabs_->setTabVisible(CodesTab, hasCodes);
    tabs_->setTabVisible(WhyTab, WhyPage::canExplain(evaluation->schema));
    if (isFirst)
        tabs_->setCurrentIndex(chosenTab_ >= 0 && tabs_->isTabVisible(chosenTab_) ? chosenTab_
                               : hasConfusion                                     ? ConfusionTab
                               : target.scene                                     ? ScenesTab
                               : target.isForecast()                              ? ForecastTab
                               : target.isAnomaly()                               ? AnomaliesTab
                               : hasCodes                                         ? CodesTab
                                                                                  : PlotsTab);
    makeRoom();
    testButton_->setVisible(!isTest);
    validationButton_->setVisible(evaluation->part == Part::Test);
    if (verdicts_.contains(judged_)) return displayVerdict(*evaluation);
    findVerdict(evaluation);
}

void ResultsView::findVerdict(const std::shared_ptr<const Evaluation>& evaluation) {
    const Metric& metric = evaluation->schema.metric();
    const QString own = evaluation->schema.target.hasSeveralColumns()
                            ? QString()
                            : tr("Its %1 %2 is %3. ")
                                  .arg(nameOf(evaluation->part), text(metric.title),
                                       text(metric.text(plainScoreOf(*evaluation))));
    verdict_->say(tr("Scoring…"), own + tr("Simple models are being fitted, to set it beside."));
    judge_.start([this, evaluation](const OnProgress& onProgress) {
        const Verdict verdict =
            verdictOn({evaluation->outcomes, evaluation->training}, *evaluation->model, *evaluation->dataset,
                      evaluation->part, Device(), [&](double share) { onProgress((1 + share) / 2); });
        return [this, evaluation, verdict] {
            verdicts_[judged_] = verdict;
            displayVerdict(*evaluation);
        };
    });
}

void ResultsView::displayVerdict(const Evaluation& evaluation) {
    const Verdict& verdict = verdicts_.at(judged_);
    const int64_t epoch = run_.status().bestEpoch;
    const int64_t count = std::ssize(evaluation.outcomes.rows);
    const QString file = pathText(judged_.second.filename());
    const QString samples = file.isEmpty()
                                ? text(counted(count, nameOf(evaluation.part).toStdString() + " sample"))
                                : tr("%1 of %2").arg(text(counted(count, "sample")), file);
    verdict_->display(
        verdict, evaluation,
        epoch > 0 ? tr("Epoch %1 of %2, the best, on %3").arg(epoch).arg(run_.epochs().size()).arg(samples)
                  : tr("On %1").arg(samples));
    if (evaluation.part != Part::Test) return offerNextStep(verdict, evaluation);
    if (!file.isEmpty()) return;
    const Metric& metric = evaluation.schema.metric();
    const bool isRelative = verdict.measure.replacesMetric;
    test_->setCaption((isRelative ? tr("Its relative test %1") : tr("Its test %1")).arg(text(metric.title)));
    test_->setValue(text(metric.text(isRelative ? verdict.network.leading.value : plainScoreOf(evaluation))));
    if (verdict.measure.isShare) {
        test_->setCaption(tr("%1 in the test").arg(text(verdict.measure.title)));
        test_->setValue(text(verdict.figure(verdict.network.leading.value, evaluation.schema)));
    }
    test_->show();
}

void ResultsView::offerNextStep(const Verdict& verdict, const Evaluation& evaluation) {
    if (verdict.linearWins && verdict.finding == Verdict::Finding::NoBetterThanLinear &&
        evaluation.schema.furtherTargets.empty() && evaluation.schema.inputs.front().traits().isRow &&
        std::ranges::count(evaluation.model->project.network, "dense", &Layer::type) > 1)
        return verdict_->offer(tr("Make the linear model the network, and train it"), [this] {
            DataSpec spec = document_.project().data;
            spec.settings.erase("bins");
            document_.editData(tr("use the linear model"), spec, "linear");
            actions_.run.train->trigger();
        });
    const Project& project = evaluation.model->project;
    if (startsFromPublishedFormat(project.training))
        return verdict_->offer(tr("Unfreeze the last blocks, and train on"),
                               [this] { actions_.run.unfreeze->trigger(); });
    if (project.training.startsAfresh() && canStartPretrained(project.data) &&
        (evaluation.schema.target.isAnomaly() ||
         (evaluation.schema.inputs.front().shape.front() == 3 && !evaluation.schema.target.classes.empty() &&
          verdict.network.score.value < 0.9)))
        return verdict_->offer(tr("Start from a pretrained network"),
                               [this] { actions_.run.pretrained->trigger(); });
    if ((verdict.finding == Verdict::Finding::Better && !verdict.overfits) || verdict.lacksPictures ||
        evaluation.schema.target.isAnomaly() || evaluation.schema.target.calibration.repeatsLastValue)
        return;

    const bool lacksThePast = verdict.lastValue && verdict.finding < Verdict::Finding::NoBetterThanLinear &&
                              evaluation.schema.inputs.front().traits().window == 0 &&
                              document_.project().data.offers("window");
    if (!lacksThePast)
        return verdict_->offer(verdict.overfits ? tr("Search for a design that overfits less")
                                                : tr("Search for a better design"),
                               [this] { actions_.run.improve->trigger(); });
    verdict_->offer(tr("Let it see earlier rows, and train again"),
                    [this, window = std::clamp<int64_t>(verdict.season, 8, 200)] {
                        DataSpec spec = document_.project().data;
                        spec.settings["window"] = window;
                        spec.settings.erase("target_scale");
                        document_.editData(tr("give the data a window"), spec, "forecaster");
                        actions_.run.train->trigger();
                    });
}

void ResultsView::withdraw(const QString& headline, const QString& explanation) {
    verdict_->say(headline, explanation);
    samples_->hide();
    threshold_->display({});
    try_->explainWith({});
    for (const DetailTab tab :
         {ConfusionTab, ScenesTab, ForecastTab, AnomaliesTab, PlotsTab, WhyTab, CodesTab}) {
        if (tabs_->isTabVisible(tab)) tabs_->setTabVisible(tab, false);
    }
    testButton_->show();
    validationButton_->setVisible(evaluations_.contains({Part::Validation, {}}));
}

}  // namespace espalier::ui
