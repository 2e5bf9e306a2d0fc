#include "ui/training/run_controls.h"

#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

#include "ui/common/widgets.h"

namespace espalier::ui {

RunControls::RunControls(LiveRun& run, const RunActions& actions)
    : run_(run), rate_(new QLineEdit), epochs_(new QLineEdit("10")) {
    rate_->setAccessibleName(tr("Rate of this run"));
    rate_->setToolTip(tr("Press Enter to change it from the next step on. The schedule still applies."));
    rate_->setFixedWidth(fontMetrics().horizontalAdvance("0.0000123456") + 24);
    epochs_->setAccessibleName(tr("Epochs to add"));
    epochs_->setFixedWidth(64);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(label(tr("This run"), "heading"));
    row->addSpacing(8);
    row->addWidget(label(tr("Learning rate"), "muted"));
    row->addWidget(rate_);
    row->addSpacing(12);
    row->addWidget(label(tr("Epochs to add"), "muted"));
    row->addWidget(epochs_);
    row->addWidget(button(actions.moreEpochs));
    row->addStretch();
    row->addWidget(button(actions.step));
    row->addWidget(button(actions.fork));

    connect(rate_, &QLineEdit::returnPressed, this, [this] {
        rate_->setModified(false);
        if (const std::optional<Value> rate = valueOf(*rate_, "learning_rate"))
            run_.changeRate(std::get<double>(*rate));
    });
    connect(rate_, &QLineEdit::editingFinished, this, [this] {
        if (rate_->isModified()) rate_->setText(text(toText(run_.record().plan().learningRate)));
    });
    connect(epochs_, &QLineEdit::returnPressed, actions.moreEpochs, &QAction::trigger);
    connect(actions.moreEpochs, &QAction::triggered, this, [this] {
        if (const std::optional<Value> epochs = valueOf(*epochs_, "epochs"))
            run_.addEpochs(std::get<int64_t>(*epochs));
    });
    connect(actions.moreEpochs, &QAction::enabledChanged, epochs_, &QWidget::setEnabled);
    connect(&run, &LiveRun::changed, this, &RunControls::refresh);
    refresh();
}

void RunControls::refresh() {
    rate_->setEnabled(run_.isActive() || run_.status().state == RunState::Stopped);
    if (!rate_->isModified() && (!rate_->hasFocus() || !run_.isActive()))
        rate_->setText(run_.folder().empty() ? QString() : text(toText(run_.record().plan().learningRate)));
}

std::optional<Value> RunControls::valueOf(const QLineEdit& field, const char* setting) {
    try {
        Value value = findSetting(trainingSettings(), setting)->parsed(field.text().toStdString());
        if (value == Value(0.0)) throw Error("the learning rate must be above 0. Pause the run instead.");
        return value;
    } catch (const Error& error) {
        emit refused(sentence(text(error.what())));
        return {};
    }
}

}  // namespace espalier::ui
