// A model of two numbers as a map of what it predicts, or one of one number as a curve, under some samples.
#pragma once

#include <QWidget>

#include "core/analysis/landscape.h"

class QCustomPlot;
class QLabel;

namespace espalier::ui {

class LandscapePlot : public QWidget {
    Q_OBJECT
public:
    LandscapePlot();

    void display(Landscape land, const TargetSchema& target);

private:
    QColor colourOf(double value) const;
    void equaliseAxes();
    void addMap();
    void addCurve();
    void addPoints();
    void showValueAt(QPointF pixel);

    Landscape land_;
    TargetSchema target_;
    double least_ = 0, most_ = 1;
    QSize equalisedFor_;
    QCustomPlot* plot_;
    QLabel* readout_;
};

}  // namespace espalier::ui
