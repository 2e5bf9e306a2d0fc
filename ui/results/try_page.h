// Predicts for a row that is typed, for a picture, or for a whole file.
#pragma once

#include <QWidget>

#include "core/model/model.h"
#include "ui/document/document.h"
#include "ui/results/prediction_table.h"

class QLabel;
class QPushButton;
class QScrollArea;

namespace espalier::ui {

class BarList;

class TryPage : public QWidget {
    Q_OBJECT
public:
    explicit TryPage(const Document& document);

    void display(std::shared_ptr<const Model> model);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void makeForm();
    void tryRow();
    void tryFile(const Path& path);
    void predictAll(const Path& path);
    /// Null for the form in place of the table.
    void showPredicted(std::shared_ptr<const PredictedData> predicted);
    void savePredicted();
    void predictOne(std::function<Samples()> read);
    void showNotes(const std::vector<Problem>& notes);
    void refuse(const QString& message);

    const Document& document_;
    std::shared_ptr<const Model> model_;
    QScrollArea* form_;
    std::vector<std::function<QString()>> cells_;
    QLabel *picture_, *answer_, *notes_;
    BarList* chances_;
    QPushButton *choosePicture_, *chooseFolder_, *cancel_, *save_, *back_;
    PredictionTable* table_;
    std::shared_ptr<const PredictedData> predicted_;
    Job tryer_, writer_;
};

}  // namespace espalier::ui
