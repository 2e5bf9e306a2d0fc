// Predicts for a row that is typed, for a picture, or for a whole file.
#pragma once

#include <QWidget>

#include "core/model/model.h"
#include "ui/document/document.h"
#include "ui/results/camera_predictor.h"
#include "ui/results/evaluation.h"
#include "ui/results/prediction_table.h"

class QLabel;
class QPushButton;
class QScrollArea;

namespace espalier::ui {

class BarList;
class SharesView;
class CameraView;
class MicrophoneView;

class TryPage : public QWidget {
    Q_OBJECT
public:
    explicit TryPage(const Document& document);

    void display(std::shared_ptr<const Model> model);
    /// Each column's share needs the run's data, and is for the head that is judged. Null for no shares.
    void explainWith(std::shared_ptr<const Evaluation> evaluation);
    /// Puts a row into the form. Says whether there is one.
    bool load(const Table& table, int32_t row, const Samples& samples);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void makeForm();
    /// Forgets any file, and shows the form or the place to drop one.
    void start();
    void tryRow();
    void tryFile(const Path& path);
    void predictAll(const Path& path);
    /// Null for the form in place of the table.
    void showPredicted(std::shared_ptr<const PredictedData> predicted);
    void savePredicted();
    void savePredictedScenes();
    void showPicture(const QImage& image);
    void predictOne(std::function<Samples()> read);
    void showAnswer(const Answer& answer);
    void useCamera(bool on);
    void listen(bool on);
    void tryLastEvent();
    void showNotes(const std::vector<Problem>& notes);
    void refuse(const QString& message);

    const Document& document_;
    std::shared_ptr<const Model> model_;
    QScrollArea* form_;
    /// A line edit, a combo box or a box of text for each column.
    std::vector<QWidget*> fields_;
    std::shared_ptr<const Evaluation> evaluation_;
    SharesView* shares_;
    QLabel *picture_, *answer_, *intervals_, *notes_;
    BarList* chances_;
    QPushButton *choosePicture_, *chooseFolder_, *cancel_, *save_, *back_, *useCamera_, *listen_;
    CameraView* camera_;
    MicrophoneView* microphone_;
    CameraPredictor livePredictor_;
    PredictionTable* table_;
    std::shared_ptr<const PredictedData> predicted_;
    Job tryer_, writer_;
};

}  // namespace espalier::ui
