// Puts the document, the run, the views and the commands together.
#pragma once

#include <QMainWindow>

#include "ui/shell/actions.h"
#include "ui/shell/file_commands.h"

class QStackedWidget;

namespace espalier::ui {

class TopBar;

class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    explicit MainWindow(const Gpu& gpu = installedGpu());
    ~MainWindow() override;

    /// A project, a run, or data.
    void open(const Path& path) { files_.open(path); }

    const Document& document() const { return document_; }
    const LiveRun& run() const { return run_; }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildViews(const Gpu& gpu);
    void connectActions();
    void refresh();
    void goTo(Place place);
    void train();
    /// Makes a field that is being typed in take effect.
    void commitTyping();

    Document document_;
    LiveRun run_;
    Actions actions_;
    Banner* banner_;
    FileCommands files_;
    TopBar* topBar_ = nullptr;
    QStackedWidget* pages_ = nullptr;
    bool trainWhenLoaded_ = false;
};

}  // namespace espalier::ui
