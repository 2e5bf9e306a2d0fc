// Opens the document's pictures for annotation, and keeps the project's file pointing at what is drawn.
#pragma once

#include <QPointer>

#include "ui/runs/live_run.h"

namespace espalier::ui {

class Annotator : public QObject {
    Q_OBJECT
public:
    Annotator(QWidget& view, Document& document, LiveRun& run);
    /// The data gets this task first, if need be. `files` are gone through in this order, from `index` on.
    void open(const Task& task, std::vector<Path> files, int index);

signals:
    /// The project has no file yet. It must have one when this returns.
    void saveWanted();
    void trainingWanted();
    void refused(const QString& message);

private:
    void followData();

    QWidget& view_;
    Document& document_;
    LiveRun& run_;
    QPointer<const QWidget> dialog_;
    /// For once the data has been read.
    std::function<void()> opening_;
    /// The project's only unsaved edits are the annotator's.
    bool keepsSaved_ = false;
};

}  // namespace espalier::ui
