// The predictions for a file or a folder, each beside its inputs.
#pragma once

#include <QTableView>

#include "core/data/dataset.h"
#include "core/model/model.h"
#include "ui/tasks/task_page.h"

namespace espalier::ui {

struct PredictedData : OtherData {
    /// It predicts no more than a person would scroll through.
    PredictedData(std::shared_ptr<const Model> predictor, const Path& from, const OnProgress& onProgress);

    std::shared_ptr<const Model> model;
    Path path;
    /// For the first `shown` samples.
    Predictions predicted;
    int32_t shown = 0;
    /// In its place, for masks, boxes and restored pictures.
    std::vector<Tile> tiles;
    std::vector<Answer> answers;

private:
    void predictScenes(const OnProgress& onProgress);
};

class PredictionTable : public QTableView {
public:
    PredictionTable();

    void display(std::shared_ptr<const PredictedData> predicted);

private:
    class Cells;
    Cells* cells_;
};

}  // namespace espalier::ui
