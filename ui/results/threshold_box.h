// For two classes: the probability above which the second is predicted. For boxes: their least score.
#pragma once

#include <QWidget>

#include "ui/results/evaluation.h"

class QLabel;
class QLineEdit;

namespace espalier::ui {

class ThresholdBox : public QWidget {
    Q_OBJECT
public:
    ThresholdBox();

    /// It hides unless there are two classes or boxes. Only on the validation set can the threshold be
    /// changed.
    void display(std::shared_ptr<const Evaluation> evaluation);
    void complain(const QString& message);

signals:
    void chosen(std::optional<double> threshold, std::optional<espalier::Costs> costs);

private:
    void choose(const std::function<std::optional<double>()>& find);
    void chooseByCosts();

    std::shared_ptr<const Evaluation> evaluation_;
    QLabel* words_;
    QLineEdit *field_, *falseAlarm_, *miss_;
    QList<QWidget*> ofCosts_;
};

}  // namespace espalier::ui
