// Plots for one class or one target: ROC, precision, calibration and cost; or predictions and residuals.
#pragma once

#include <QWidget>
#include <array>

#include "ui/results/evaluation.h"

class QComboBox;
class QLabel;

namespace espalier::ui {

class OutcomePlots : public QWidget {
    Q_OBJECT
public:
    OutcomePlots();

    void display(std::shared_ptr<const Evaluation> evaluation);

private:
    class Plot;

    void showSubject(int subject);

    std::shared_ptr<const Evaluation> evaluation_;
    QComboBox* subject_;
    QLabel *figures_, *readout_;
    std::array<Plot*, 4> plots_{};
};

}  // namespace espalier::ui
