// Offers to put right what has gone astray: the unsaved edits of a crash, and data that has moved.
#pragma once

#include "ui/shell/file_commands.h"
#include "ui/shell/recovery/autosave.h"

namespace espalier::ui {

class CrashRecovery : public QObject {
    Q_OBJECT
public:
    CrashRecovery(QWidget& window, Document& document, LiveRun& run, FileCommands& files);

    /// For the window to lay out.
    Banner* editsBanner() const { return edits_; }
    Banner* dataBanner() const { return data_; }

private:
    void offerEdits();
    void restore(const Orphan& orphan);
    void offerData();
    void relink(const Path& found);

    QWidget& window_;
    Document& document_;
    LiveRun& run_;
    FileCommands& files_;
    Banner *edits_, *data_;
    Autosave autosave_;
    std::vector<Orphan> orphans_;
};

}  // namespace espalier::ui
