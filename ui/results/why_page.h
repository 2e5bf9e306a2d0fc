// Why the model answers as it does: the importance of columns, words or moments, or activation maps over
// pictures.
#pragma once

#include <QWidget>

#include "ui/common/job.h"
#include "ui/results/evaluation.h"

class QLabel;

namespace espalier::ui {

class BarList;
class ColumnPlot;
class PictureWall;
class RecordingWhy;
class TextWhy;

class WhyPage : public QWidget {
    Q_OBJECT
public:
    static bool canExplain(const Schema& schema);

    WhyPage();

    /// The work is done once the page is shown.
    void display(std::shared_ptr<const Evaluation> evaluation);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void explain();
    void showColumn(const QString& column);
    /// These run off the window's thread.
    std::function<void()> rankColumns(const Evaluation& evaluation, const OnProgress& onProgress);
    std::function<void()> lightPictures(const Evaluation& evaluation, const OnProgress& onProgress);
    std::function<void()> mapRecordings(const std::shared_ptr<const Evaluation>& evaluation,
                                        const OnProgress& onProgress);

    std::shared_ptr<const Evaluation> waiting_, begun_;
    QWidget* button_;
    QLabel* words_;
    BarList* bars_;
    ColumnPlot* curve_;
    PictureWall* wall_;
    RecordingWhy* recording_;
    TextWhy* texts_;
    Job job_;
};

}  // namespace espalier::ui
