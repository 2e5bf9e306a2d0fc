// Opening, saving and exporting, with the questions that keep work from being lost.
#pragma once

#include <QFileDialog>

#include "core/exchange/export.h"
#include "ui/document/document.h"
#include "ui/shell/banner.h"
#include "ui/shell/examples.h"
#include "ui/training/live_run.h"

namespace espalier::ui {

class FileCommands : public QObject {
    Q_OBJECT
public:
    enum class Opened { Data, Project, Run, Example };

    FileCommands(QWidget& window, Document& document, LiveRun& run, Banner& banner);

    /// A project, a run, or data.
    void open(const Path& path);
    void openExample(const Example& example);
    void askToOpen(const QString& title, QFileDialog::FileMode mode, const QString& filter = {});
    /// Each says whether it was done.
    bool save();
    bool saveAs();
    bool close();
    void exportAs(const ExportFormat& format);

signals:
    void opened(espalier::ui::FileCommands::Opened what);

private:
    /// Shows an Error from `work` in the banner.
    bool attempt(const std::function<void()>& work);
    Path askToWrite(const QString& title, const QString& kind, const std::string& ending);

    QWidget& window_;
    Document& document_;
    LiveRun& run_;
    Banner& banner_;
    Job exporter_;
};

}  // namespace espalier::ui
