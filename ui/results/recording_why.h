// For one recording at a time: the channels that mattered most, with rings on the moments that did.
#pragma once

#include <QWidget>

#include "ui/results/evaluation.h"

class QComboBox;

namespace espalier::ui {

class TimePlot;

class RecordingWhy : public QWidget {
    Q_OBJECT

public:
    RecordingWhy();

    /// `indices` are among the outcomes, each with its map.
    void display(std::shared_ptr<const Evaluation> evaluation, Rows indices, std::vector<Array> maps);

private:
    void plot();

    std::shared_ptr<const Evaluation> evaluation_;
    Rows indices_;
    std::vector<Array> maps_;
    QComboBox* recording_;
    TimePlot* plot_;
};

}  // namespace espalier::ui
