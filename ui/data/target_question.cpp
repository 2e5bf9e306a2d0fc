#include "ui/data/target_question.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

#include "core/project/templates.h"
#include "ui/common/setting_field.h"
#include "ui/common/widgets.h"
#include "ui/data/target_edits.h"

namespace espalier::ui {

TargetQuestion::TargetQuestion(Document& document)
    : document_(document), columns_(steadyComboBox()), effort_(new QComboBox) {
    effort_->setAccessibleName(tr("Best or quick"));
    effort_->addItems({tr("Best"), tr("Quick")});
    effort_->setToolTip(
        ui::toolTip(tr("Best averages several larger networks. Quick is one small network: it trains several "
                       "times as fast, and makes about a tenth more errors.")));
    connect(effort_, &QComboBox::activated, this, &TargetQuestion::chooseEffort);
    setObjectName("question");
    columns_->setAccessibleName(tr("What to predict"));
    columns_->setMaxVisibleItems(20);
    QPushButton* done = button(tr("Predict this"));
    done->setProperty("primary", true);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 6, 8, 6);
    row->setSpacing(12);
    row->addWidget(label(tr("What do you want to predict?"), "heading"));
    row->addWidget(columns_, 1);
    row->addWidget(effort_);
    row->addWidget(done);
    hide();
    connect(&document, &Document::dataChanged, this, &TargetQuestion::refresh);
    connect(&document, &Document::opened, this, [this] { asked_.clear(); });
    connect(columns_, &QComboBox::activated, this, &TargetQuestion::choose);
    connect(done, &QPushButton::clicked, this, [this] {
        asked_.clear();
        hide();
    });
}

void TargetQuestion::refresh() {
    if (document_.isLoading()) return;
    const LoadedData& loaded = document_.data();
    const DataSummary& summary = loaded.summary;
    if (loaded.isGuessed) {
        asked_ = loaded.spec.path;
        guess_ = text(summary.targets.front());
    }
    if (loaded.spec.task() == &forecastTask()) asked_.clear();
    setVisible(!asked_.empty() && asked_ == loaded.spec.path && summary.columns.size() > 1 &&
               summary.targets.size() < 2);
    // With few rows, the two are the same.
    effort_->setVisible(
        loaded.dataset &&
        hasChoiceOfEffort({loaded.dataset->binding.schema, loaded.dataset->binding.split.trainingSamples()}));
    effort_->setCurrentIndex(loaded.spec.offers("bins") && loaded.spec.options().word("bins") == "fine" ? 0
                                                                                                        : 1);
    columns_->clear();
    for (const ColumnSummary& column : isHidden() ? std::vector<ColumnSummary>() : summary.columns) {
        const QString name = text(column.name);
        columns_->insertItem(name == guess_ ? 0 : columns_->count(),
                             QString("%1   (%2)").arg(name, text(column.values).left(70)).remove("   ()"),
                             name);
    }
    columns_->addItem(tr("Nothing: learn to rebuild the rows"));
    columns_->addItem(tr("Nothing: find anomalies"));
    columns_->setCurrentIndex(loaded.spec.task() == &anomalyTask() ? columns_->count() - 1
                              : summary.targets.empty()            ? columns_->count() - 2
                                                        : columns_->findData(text(summary.targets.front())));
}

void TargetQuestion::chooseEffort() {
    const bool isBest = effort_->currentIndex() == 0;
    DataSpec spec = document_.wantedData();
    spec.settings["bins"] = isBest ? "fine" : "auto";
    document_.editData(tr("choose %1").arg(effort_->currentText()), spec, isBest ? "tabular" : "mlp");
}

void TargetQuestion::choose() {
    const QVariant name = columns_->currentData();
    DataSpec spec = document_.wantedData();
    if (spec.task() == &anomalyTask()) chooseTask(spec, "auto");
    setTargets(spec, name.isValid() ? Names{name.toString().toStdString()} : Names());
    if (!name.isValid())
        chooseTask(spec, columns_->currentIndex() + 1 == columns_->count() ? anomalyTask().name() : "none");
    document_.editData(tr("choose what to predict"), spec);
}

}  // namespace espalier::ui
