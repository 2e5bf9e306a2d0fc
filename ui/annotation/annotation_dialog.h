// Goes through pictures to paint their masks or draw their boxes, to train on those, and to correct what the
// model proposes.
#pragma once

#include <QDialog>
#include <QTimer>

#include "ui/annotation/annotation_book.h"
#include "ui/runs/live_run.h"

class QBoxLayout;
class QCheckBox;
class QLabel;
class QListWidget;
class QPushButton;

namespace espalier::ui {

class AnnotationCanvas;

class AnnotationDialog : public QDialog {
    Q_OBJECT
public:
    /// Shows itself, and goes when it is closed. The document's pictures have scenes, and its data a folder
    /// for annotations.
    AnnotationDialog(QWidget& from, Document& document, LiveRun& run, Rows rows, int index);
    void done(int result) override;

signals:
    /// The document is reading the annotations, or has them.
    void trainingWanted();

private:
    QPushButton* addCommand(QBoxLayout& to, const QString& words, const QKeySequence& key,
                            const QString& help, const std::function<void()>& work);
    QLayout* makeTools();
    QWidget* makePanel();
    QLayout* makeFooter();
    /// Says whether it succeeded, and shows why if not.
    bool attempt(const std::function<void()>& work);
    void turnTo(int index);
    void listClasses(int current);
    void askForClass(bool renames);
    void changed();
    void describe();
    void train();
    void followRun();
    void findProposal();
    void showProposal();

    Document& document_;
    LiveRun& run_;
    AnnotationBook book_;
    Rows rows_;
    int index_ = 0;
    AnnotationCanvas* canvas_;
    QListWidget* classes_;
    QLabel *status_, *news_;
    QCheckBox* showsProposal_;
    QPushButton *accept_ = nullptr, *train_ = nullptr;
    std::shared_ptr<const Model> model_;
    /// Of the run's weights that it has.
    std::pair<Path, std::filesystem::file_time_type> modelStamp_;
    std::shared_ptr<const ScenePrediction> prediction_;
    bool awaitsRun_ = false;
    QTimer saver_;
    Job loader_, predictor_;
};

}  // namespace espalier::ui
