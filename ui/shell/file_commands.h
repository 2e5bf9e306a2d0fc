// Opening, saving and closing, with the questions that keep work from being lost.
#pragma once

#include <QFileDialog>

#include "ui/document/document.h"
#include "ui/runs/live_run.h"
#include "ui/shell/banner.h"
#include "ui/shell/examples.h"
#include "ui/shell/recovery/run_keeper.h"
#include "ui/sweeps/live_sweep.h"

namespace espalier::ui {

struct Medium;

class FileCommands : public QObject {
    Q_OBJECT
public:
    enum class Opened { Data, Project, Run, Example, Sweep, Empty };

    FileCommands(QWidget& window, Document& document, LiveRun& run, LiveSweep& sweep, Banner& banner);

    /// A project, a run, or data.
    void open(const Path& path);
    void openExample(const Example& example);
    /// An empty canvas, for the data that is open or else for a toy set.
    void openEmpty();
    /// With a camera, into the open folder of pictures or a new one, which is then opened.
    void takePictures();
    void recordSounds();
    void askToOpen(const QString& title, QFileDialog::FileMode mode, const QString& filter = {});
    /// Each says whether it was done.
    bool save();
    bool saveAs();
    bool close();
    /// Shows an Error from `work` in the banner.
    bool attempt(const std::function<void()>& work);

signals:
    void opened(espalier::ui::FileCommands::Opened what);
    /// A model must be imported before it can be opened.
    void modelGiven(const espalier::Path& path);

private:
    /// `openClasses` are those of the open data, if the files are to be added to that.
    void capture(const Medium& medium, const std::optional<Names>& openClasses);
    void saveTo(const Path& path);

    QWidget& window_;
    Document& document_;
    LiveRun& run_;
    LiveSweep& sweep_;
    Banner& banner_;
    RunKeeper keeper_;
    /// Data that joins the recent files once it proves usable.
    Path onTrial_;
};

}  // namespace espalier::ui
