#include "ui/results/threshold_box.h"

#include <QApplication>
#include <QGridLayout>
#include <QLineEdit>
#include <QPushButton>

#include "core/tasks/class_figures.h"
#include "core/tasks/scene_figures.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

ThresholdBox::ThresholdBox()
    : words_(paragraph()), field_(new QLineEdit), falseAlarm_(new QLineEdit), miss_(new QLineEdit) {
    field_->setAccessibleName(tr("Threshold"));
    field_->setPlaceholderText("0.5");
    QPushButton* balance = button(tr("Balance"));
    balance->setToolTip(
        tr("Take the threshold with the best mean recall on the validation set, or for boxes the best F1"));
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(0, 0, 0, 8);
    layout->addWidget(label(tr("Threshold"), "heading"), 0, 0, 1, 2);
    layout->addWidget(words_, 1, 0, 1, 2);
    layout->addWidget(field_, 2, 0);
    layout->addWidget(balance, 2, 1);
    layout->addWidget(ofCosts_.emplace_back(paragraph(tr("Or give what each mistake costs:"))), 3, 0, 1, 2);
    for (QLineEdit* cost : {falseAlarm_, miss_}) {
        const QString mistake = cost == miss_ ? tr("Miss") : tr("False alarm");
        cost->setAccessibleName(tr("Cost of a %1").arg(mistake.toLower()));
        layout->addWidget(ofCosts_.emplace_back(label(mistake, "muted")), 4, cost == miss_ ? 1 : 0);
        layout->addWidget(ofCosts_.emplace_back(cost), 5, cost == miss_ ? 1 : 0);
        connect(cost, &QLineEdit::editingFinished, this, &ThresholdBox::chooseByCosts);
    }
    for (const int column : {0, 1}) layout->setColumnStretch(column, 1);
    hide();
    connect(balance, &QPushButton::clicked, this, [this] {
        choose([this] {
            return evaluation_->schema.target.scene ? bestLeastScore(evaluation_->outcomes)
                                                    : balancedThreshold(evaluation_->outcomes);
        });
    });
    connect(field_, &QLineEdit::editingFinished, this, [this] {
        if (!field_->isModified()) return;
        field_->setModified(false);
        choose([typed = field_->text().trimmed().toStdString()] {
            return typed.empty() ? std::nullopt
                                 : std::optional(std::get<double>(
                                       Setting::number("the threshold", 0.5, 0, 1, "").parsed(typed)));
        });
    });
}

void ThresholdBox::display(std::shared_ptr<const Evaluation> evaluation) {
    // Hiding while the run is scored again would pass the focus on, to the button that spends the test set.
    if (!evaluation && isAncestorOf(QApplication::focusWidget())) return;
    evaluation_ = std::move(evaluation);
    const bool hasTwo = evaluation_ && evaluation_->schema.target.classes.size() == 2 &&
                        evaluation_->schema.target.field == kTargetField;
    const bool findsBoxes = evaluation_ && evaluation_->schema.target.task == &detectionTask();
    setVisible(hasTwo || findsBoxes);
    if (!hasTwo && !findsBoxes) return;
    setEnabled(evaluation_->part == Part::Validation);
    setRole(*words_, "muted");
    for (QWidget* part : ofCosts_) part->setVisible(hasTwo);
    if (findsBoxes) {
        field_->setText(text(toText(evaluation_->schema.target.calibration.leastScore)));
        return words_->setText(tr("Predictions and exports give a box when its score is above:"));
    }
    const std::optional<double> threshold = evaluation_->model->threshold;
    field_->setText(threshold ? text(toText(*threshold)) : QString());
    const std::optional<Costs> costs = evaluation_->model->costs;
    falseAlarm_->setText(costs ? text(toText(costs->falseAlarm)) : QString());
    miss_->setText(costs ? text(toText(costs->miss)) : QString());
    words_->setText(tr("Predictions and exports say “%1” when its probability is above:")
                        .arg(text(evaluation_->schema.target.classes[1])));
}

void ThresholdBox::chooseByCosts() {
    if (falseAlarm_->text().isEmpty() || miss_->text().isEmpty() ||
        (!falseAlarm_->isModified() && !miss_->isModified()))
        return;
    const auto costIn = [](QLineEdit& field) {
        field.setModified(false);
        return std::get<double>(Setting::number("a cost", 1, 0, 1e15, "").parsed(field.text().toStdString()));
    };
    try {
        const Costs costs{costIn(*falseAlarm_), costIn(*miss_)};
        costs.check();
        emit chosen(cheapestThreshold(evaluation_->outcomes, costs), costs);
    } catch (const Error& error) {
        complain(text(error.what()));
    }
}

void ThresholdBox::complain(const QString& message) {
    display(evaluation_);
    words_->setText(sentence(message));
    setRole(*words_, "error");
}

void ThresholdBox::choose(const std::function<std::optional<double>()>& find) {
    try {
        emit chosen(find(), {});
    } catch (const Error& error) {
        complain(text(error.what()));
    }
}

}  // namespace espalier::ui
