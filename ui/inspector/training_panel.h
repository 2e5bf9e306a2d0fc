// Edits the training settings, the optimisers and the schedule, and lists the layers that depart from them.
#pragma once

#include "ui/document/document.h"
#include "ui/inspector/choice_form.h"
#include "ui/inspector/schedule_plot.h"

class QPushButton;

namespace espalier::ui {

class TrainingPanel : public QWidget {
    Q_OBJECT
public:
    explicit TrainingPanel(Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    SettingsForm* makeForm();
    ChoiceForm* makeChoice(const QString& caption, ChoiceForm::Of catalogue, const QString& none,
                           const std::function<void(Training&, const std::optional<Choice>&)>& set);
    void refresh();

    Document& document_;
    SettingsForm *main_, *rest_;
    ChoiceForm *schedule_, *optimizer_, *biasOptimizer_;
    SchedulePlot* plot_;
    QLabel *overrides_, *folded_, *start_;
    QPushButton* startAfresh_;
    QLabel* changes_;
    QPushButton* forgetChanges_;
};

}  // namespace espalier::ui
