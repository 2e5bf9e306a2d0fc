// True classes down and predicted ones across, after each class's recall and precision.
#pragma once

#include <QTableView>

#include "ui/results/evaluation.h"

namespace espalier::ui {

class ConfusionMatrix : public QTableView {
    Q_OBJECT
public:
    ConfusionMatrix();

    void display(const Evaluation& evaluation);

signals:
    /// `chosen` is negative for all the samples of a class.
    void cellChosen(int label, int chosen);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    class Model;

    Model* model_;
};

}  // namespace espalier::ui
