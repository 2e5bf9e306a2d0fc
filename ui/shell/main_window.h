// Puts the document, the run, the views and the commands together.
#pragma once

#include <QMainWindow>

#include "ui/canvas/editor.h"
#include "ui/common/actions.h"
#include "ui/shell/export_commands.h"
#include "ui/shell/import_commands.h"
#include "ui/shell/recovery/crash_recovery.h"
#include "ui/shell/run_commands.h"

class QStackedWidget;

namespace espalier::ui {

class ImproveView;
class PretrainedOffer;
class TopBar;
class TrainView;

class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    explicit MainWindow(const Gpu& gpu = installedGpu());
    ~MainWindow() override;

    /// A project, a run, or data.
    void open(const Path& path) { files_.open(path); }

    const Document& document() const { return document_; }
    const Editor& editor() const { return editor_; }
    const LiveRun& run() const { return run_; }
    const LiveSweep& sweep() const { return sweep_; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildViews(const Gpu& gpu);
    void on(QAction* action, const std::function<void()>& work);
    void connectFileActions();
    void connectRunActions();
    void connectPretrained(PretrainedOffer& offer);
    void connectOtherActions();
    void refresh();
    void goTo(Tab tab);
    /// Makes a field that is being typed in take effect.
    void commitTyping();

    Document document_;
    Editor editor_;
    LiveRun run_;
    LiveSweep sweep_;
    Actions actions_;
    Banner* banner_;
    FileCommands files_;
    ExportCommands exports_;
    ImportCommands imports_;
    RunCommands runs_;
    CrashRecovery crashRecovery_;
    TopBar* topBar_ = nullptr;
    QStackedWidget* pages_ = nullptr;
    QWidget* liveStrip_ = nullptr;
    TrainView* trainView_ = nullptr;
    ImproveView* improveView_ = nullptr;
};

}  // namespace espalier::ui
