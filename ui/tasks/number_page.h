// The page of tasks that predict numbers.
#pragma once

#include "ui/tasks/task_page.h"

namespace espalier::ui {

class NumberPage : public TaskPage {
public:
    bool hasMistakes() const override;
    QString targetText(const TargetSchema& target) const override;
    QString labelOf(std::span<const float> learnt, const TargetSchema& target) const override;
    QString plotsTitle() const override;
    QString subjectName(int subject, const Outcomes& outcomes, const TargetSchema& target) const override;
    int firstSubject(const Outcomes& outcomes) const override;
    SubjectPlots plotsOf(int subject, const Outcomes& outcomes, const Rows& worst,
                         const Model& model) const override;
    QString measureHeading() const override;
    OutcomeCells cellsOf(const Outcomes& outcomes, size_t index, const TargetSchema& target) const override;
    Tile tileOf(const Outcomes& outcomes, size_t index, const TargetSchema& target,
                QImage picture) const override;
    Answer answerOf(const TargetSchema& target, std::optional<double> threshold,
                    std::span<const double> values) const override;
    QString importanceWords() const override;
    QString importanceText(double value) const override;
};

}  // namespace espalier::ui
