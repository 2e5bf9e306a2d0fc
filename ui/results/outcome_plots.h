// Two plots for one class or one target: ROC and precision by recall, or predictions and residuals.
#pragma once

#include <QWidget>

#include "ui/results/judged.h"

class QComboBox;
class QLabel;

namespace espalier::ui {

class OutcomePlots : public QWidget {
    Q_OBJECT
public:
    OutcomePlots();

    void display(std::shared_ptr<const Judged> judged);

private:
    class Plot;

    void showRanking(int label);
    void showFit(int target);

    std::shared_ptr<const Judged> judged_;
    QComboBox* subject_;
    QLabel *figures_, *readout_;
    Plot *left_, *right_;
};

}  // namespace espalier::ui
