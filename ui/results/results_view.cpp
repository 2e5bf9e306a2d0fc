#include "ui/results/results_view.h"

#include <QAction>
#include <QHeaderView>
#include <QPushButton>
#include <QStackedLayout>
#include <QTableWidget>

#include "core/layers/wording.h"
#include "ui/training/caution_label.h"

namespace espalier::ui {

ResultsView::ResultsView(LiveRun& run, const QList<QAction*>& exports)
    : run_(run),
      pages_(new QStackedLayout(this)),
      bestEpoch_(new Figure(tr("Best epoch"))),
      validation_(new Figure({})),
      test_(new Figure({})),
      epochs_(plainTable({{}, {}, {}, {}, {}}, tr("Epochs"))) {
    QLabel* nothingYet = paragraph(tr("Train the network, and its results will be here."));
    nothingYet->setAlignment(Qt::AlignCenter);
    pages_->addWidget(nothingYet);

    auto* figures = new QHBoxLayout;
    for (Figure* figure : {bestEpoch_, validation_, test_}) figures->addWidget(figure);
    epochs_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    QFrame* card = frame("card");
    (new QVBoxLayout(card))->addWidget(epochs_);
    auto* main = new QVBoxLayout;
    main->setContentsMargins(20, 16, 20, 20);
    main->setSpacing(10);
    main->addLayout(figures);
    main->addWidget(new CautionLabel(run));
    main->addWidget(card, 1);
    auto* results = new QWidget;
    auto* layout = new QHBoxLayout(results);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addLayout(main, 1);
    layout->addWidget(makePanel(exports));
    pages_->addWidget(results);

    connect(&run, &LiveRun::replaced, this, &ResultsView::reset);
    connect(&run, &LiveRun::changed, this, &ResultsView::refresh);
    connect(&scorer_, &Job::progressed, this,
            [this](double share) { scoreNote_->setText(tr("Scoring… %1%").arg(qRound(100 * share))); });
    connect(&scorer_, &Job::failed, this, [this](const QString& message) {
        scoreNote_->setText(sentence(message));
        setRole(*scoreNote_, "error");
    });
}

QWidget* ResultsView::makePanel(const QList<QAction*>& exports) {
    scoreButton_ = new QPushButton(tr("Score the test set"));
    scoreButton_->setAccessibleName(scoreButton_->text());
    scoreNote_ = paragraph();
    connect(scoreButton_, &QPushButton::clicked, this, &ResultsView::scoreTestSet);
    auto* content = new QVBoxLayout;
    content->addWidget(label(tr("Test"), "heading"));
    content->addWidget(paragraph(tr(
        "Training never saw these samples. Score them last: each choice made by their score flatters it.")));
    content->addWidget(scoreButton_);
    content->addWidget(scoreNote_);
    content->addWidget(label(tr("Export"), "heading"));
    for (QAction* action : exports) {
        auto* button = new QPushButton(action->text());
        connect(button, &QPushButton::clicked, action, &QAction::trigger);
        connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
        content->addWidget(button);
        content->addWidget(paragraph(action->statusTip()));
    }
    content->addStretch();
    return sidePanel(content);
}

void ResultsView::reset() {
    const QString metric = run_.schema().target.isClass() ? tr("accuracy") : tr("RMSE");
    validation_->setCaption(tr("Its validation %1").arg(metric));
    test_->setCaption(tr("Its test %1").arg(metric));
    epochs_->setRowCount(0);
    epochs_->setHorizontalHeaderLabels({tr("Epoch"), tr("Training loss"), tr("Training %1").arg(metric),
                                        tr("Validation loss"), tr("Validation %1").arg(metric)});
    scoredStep_ = -1;
}

void ResultsView::refresh() {
    const RunStatus& status = run_.status();
    pages_->setCurrentIndex(status.step > 0 ? 1 : 0);
    const Score best = status.bestEpoch > 0 ? run_.epochs().at(status.bestEpoch - 1).validation : Score();
    bestEpoch_->setValue(status.bestEpoch > 0 ? tr("%1 of %2").arg(status.bestEpoch).arg(run_.epochs().size())
                                              : QString());
    validation_->setValue(best.samples > 0 ? text(metricText(best.metric, run_.schema())) : QString());
    scoreButton_->setEnabled(run_.hasWeights());
    if (status.step != scoredStep_) {  // The score was of other weights.
        scorer_.cancel();
        test_->setValue({});
        scoreNote_->clear();
    }
    showEpochs();
}

void ResultsView::showEpochs() {
    for (int row = epochs_->rowCount(); row < std::ssize(run_.epochs()); ++row) {
        const EpochRecord& record = run_.epochs()[row];
        QStringList cells{QString::number(record.epoch)};
        for (const Score& score : {record.training, record.validation}) {
            if (score.samples > 0)
                cells << QString::number(score.loss, 'g', 4) << text(metricText(score.metric, run_.schema()));
        }
        epochs_->insertRow(row);
        for (int column = 0; column < cells.size(); ++column)
            epochs_->setItem(row, column, new QTableWidgetItem(cells[column]));
    }
    const auto best = static_cast<int>(run_.status().bestEpoch) - 1;
    if (best >= 0 && best != epochs_->currentRow()) epochs_->selectRow(best);
}

void ResultsView::scoreTestSet() {
    scoredStep_ = run_.status().step;
    scoreNote_->setText(tr("Scoring…"));
    setRole(*scoreNote_, "muted");
    scorer_.start([this, load = run_.checkpointLoader(Which::Best)](const OnProgress& onProgress) {
        const Score score = scoreOnTestSet(load(), Device(), onProgress);
        return [this, score] {
            test_->setValue(text(metricText(score.metric, run_.schema())));
            scoreNote_->setText(
                tr("%1, loss %2.")
                    .arg(text(counted(score.samples, "sample")), QString::number(score.loss, 'g', 4)));
        };
    });
}

}  // namespace espalier::ui
