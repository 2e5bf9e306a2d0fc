// How the prediction goes with one column: the mean over some rows, in a band that holds most of them.
#pragma once

#include <QWidget>

#include "core/analysis/column_curve.h"
#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QComboBox;
class QCustomPlot;
class QLabel;

namespace espalier::ui {

class ColumnPlot : public QWidget {
    Q_OBJECT

public:
    ColumnPlot();

    void display(std::shared_ptr<const Evaluation> evaluation, const QString& column);

protected:
    void changeEvent(QEvent* event) override;

private:
    void draw();
    void labelPoints();

    ColumnCurve curve_;
    bool isChance_ = false;
    QComboBox* line_;
    QLabel* words_;
    QCustomPlot* plot_;
    Job job_;
};

}  // namespace espalier::ui
