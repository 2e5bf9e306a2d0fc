// Keeps a project's runs and sweeps beside its file, wherever that is saved.
#pragma once

#include <set>

#include "ui/runs/live_run.h"
#include "ui/shell/banner.h"
#include "ui/sweeps/live_sweep.h"

namespace espalier::ui {

class RunKeeper : public QObject {
    Q_OBJECT
public:
    RunKeeper(Document& document, LiveRun& run, LiveSweep& sweep, Banner& banner);

    /// Saves the document. The runs of an unsaved one move along, and those of a saved one are copied.
    void saveTo(const Path& file);
    /// Shows the latest run of the project that has just been opened.
    void displayLatest();
    /// The document is about to close, and its run has.
    void finish();

private:
    Path home() const;
    void noteOwn(const Path& folder);
    /// Those that are being written wait for their end.
    void bringAlong();

    Document& document_;
    LiveRun& run_;
    LiveSweep& sweep_;
    Banner& banner_;
    /// What an unsaved project has written. It lies among the runs of all others of its name.
    std::set<Path> own_;
    /// To be brought beside the file.
    std::set<Path> waiting_;
};

}  // namespace espalier::ui
