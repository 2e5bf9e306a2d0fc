// The figures of masks or boxes by class, and the worst pictures with their errors coloured.
#pragma once

#include <QWidget>

#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QComboBox;
class QLabel;
class QTableWidget;

namespace espalier::ui {

class SceneResults : public QWidget {
    Q_OBJECT
public:
    SceneResults();
    void display(std::shared_ptr<const Evaluation> evaluation);

private:
    void showFigures();
    /// For the chosen class, and the chosen kind of error.
    void showPictures();

    std::shared_ptr<const Evaluation> evaluation_;
    QLabel *summary_, *legend_;
    QTableWidget* table_;
    QComboBox *class_, *errors_;
    PictureWall* wall_;
    Job job_;
};

}  // namespace espalier::ui
