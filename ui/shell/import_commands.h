// Bringing in what others have trained: a whole model, weights for the open network, or a body to fine-tune.
#pragma once

#include "core/exchange/fine_tuning.h"
#include "core/pretrained/start.h"
#include "ui/shell/file_commands.h"

namespace espalier::ui {

class ImportCommands : public QObject {
    Q_OBJECT
public:
    ImportCommands(QWidget& window, Document& document, LiveRun& run, FileCommands& files, Banner& banner);

    /// It becomes a run in the user's folder, which is then opened.
    void importModel(const Path& path);
    void loadWeights();
    /// The network of the run that is shown.
    void fineTune();

signals:
    void weightsChosen(const espalier::Inheritance& inheritance);
    /// For the pictures that are open.
    void pretrainedGiven(const espalier::PretrainedStart& start);

private:
    void confirm(const Inheritance& inheritance);
    void takePretrained(const PretrainedStart& start, const Path& file);
    void prepare(const Model& body, const FineTuning& choices, const Path& pictures);
    /// Shows a line until the job ends, with a way to cancel it.
    void work(const QString& words, Job::Work job);

    QWidget& window_;
    Document& document_;
    LiveRun& run_;
    FileCommands& files_;
    Banner& banner_;
    Job job_;
};

}  // namespace espalier::ui
