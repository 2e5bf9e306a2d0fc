// The scores of an anomaly model beside its limit, and the columns that are to blame for one of them.
#pragma once

#include <QWidget>

#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QDoubleSpinBox;
class QLabel;

namespace espalier::ui {

class BarList;
class TimePlot;

class AnomalyResults : public QWidget {
    Q_OBJECT

public:
    AnomalyResults();

    void display(std::shared_ptr<const Evaluation> evaluation);
    void complain(const QString& message);

signals:
    /// A share of the normal samples.
    void falseAlarmsChosen(double share);

private:
    double positionOf(size_t index) const;
    void plot(bool keepsStretch);
    /// `index` is among the scores.
    void choose(size_t index);
    void chooseNextStrangest();

    std::shared_ptr<const Evaluation> evaluation_;
    /// Of the held-out samples and all that came before them, in the order of their positions.
    Outcomes scores_;
    std::optional<size_t> chosen_;
    QDoubleSpinBox* falseAlarms_;
    QLabel *words_, *sample_;
    QWidget* blame_;
    BarList* bars_;
    TimePlot* plot_;
    Job scorer_, blamer_;
};

}  // namespace espalier::ui
