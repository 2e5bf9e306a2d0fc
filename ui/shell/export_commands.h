// Writing what is handed on: a model, the diagram, or the whole project in a zip.
#pragma once

#include "ui/canvas/diagram_export.h"
#include "ui/document/document.h"
#include "ui/runs/live_run.h"
#include "ui/shell/banner.h"

namespace espalier::ui {

/// Each throws an Error if it cannot begin, and reports its end in the banner.
class ExportCommands : public QObject {
    Q_OBJECT
public:
    ExportCommands(QWidget& window, const Document& document, const LiveRun& run, Banner& banner);

    void exportModel();
    void exportDiagram(const QString& ending, DiagramForm form);
    void pack();

signals:
    /// For the run that was exported.
    void int8TrainingWanted(const espalier::Path& run);

private:
    QWidget& window_;
    const Document& document_;
    const LiveRun& run_;
    Banner& banner_;
    Job exporter_, packer_;
};

}  // namespace espalier::ui
