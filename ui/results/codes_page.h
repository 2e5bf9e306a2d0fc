// An autoencoder's codes as a map and, for pictures, what it makes of codes that no sample has.
#pragma once

#include <QWidget>

#include "core/analysis/codes.h"
#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QCustomPlot;
class QLabel;

namespace espalier::ui {

class PictureWall;

class CodesPage : public QWidget {
    Q_OBJECT
public:
    CodesPage();

    /// Says whether the model has codes. The work is done once the page is shown.
    bool display(std::shared_ptr<const Evaluation> evaluation);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct Study;

    void study();
    void plot();
    /// New samples, and a way from one sample to another.
    void imagine();
    void decodeAt(QPointF pixel);

    std::shared_ptr<const Evaluation> evaluation_;
    std::shared_ptr<const Study> study_;
    uint64_t draws_ = 0;
    QCustomPlot* map_;
    QLabel *words_, *drawnTitle_;
    QWidget* pictures_;
    PictureWall *drawn_, *between_, *clicked_;
    Job job_, decoder_;
};

}  // namespace espalier::ui
