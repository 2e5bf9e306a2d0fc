#include "ui/shell/actions.h"

#include <QMenuBar>

#include "core/exchange/export.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QAction* add(QMenu* menu, const QString& words, const QKeySequence& shortcut = {}, const QString& icon = {}) {
    QAction* action = menu->addAction(words);
    action->setShortcut(shortcut);
    action->setIconVisibleInMenu(false);
    if (!icon.isEmpty()) action->setIcon(QIcon(":/icons/" + icon + ".svg"));
    return action;
}

}  // namespace

Actions::Actions(QMainWindow& window, QUndoStack& history) {
    const auto tr = [](const char* words) { return QObject::tr(words); };
    QMenu* file = window.menuBar()->addMenu(tr("&File"));
    openData = add(file, tr("Open &Data..."), tr("Ctrl+D"));
    openFolder = add(file, tr("Open &Folder..."), tr("Ctrl+Shift+O"));
    openProject = add(file, tr("&Open Project..."), QKeySequence::Open);
    file->addSeparator();
    save = add(file, tr("&Save"), QKeySequence::Save);
    saveAs = add(file, tr("Save &As..."), tr("Ctrl+Shift+S"));
    QMenu* formats = file->addMenu(tr("&Export"));
    for (const ExportFormat& format : exportFormats()) {
        exports << add(formats, text(format.name) + "...", exports.empty() ? tr("Ctrl+E") : QString());
        exports.back()->setStatusTip(text(format.help));
    }
    file->addSeparator();
    close = add(file, tr("&Close"), tr("Ctrl+W"));
    quit = add(file, tr("&Quit"), tr("Ctrl+Q"));

    QMenu* edit = window.menuBar()->addMenu(tr("&Edit"));
    QAction* undo = history.createUndoAction(&window);
    QAction* redo = history.createRedoAction(&window);
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    edit->addActions({undo, redo});

    QMenu* view = window.menuBar()->addMenu(tr("&View"));
    for (const char* place : {"&Data", "&Network", "&Train", "&Results"}) {
        places << add(view, tr(place), tr("Ctrl+%1").arg(places.size() + 1));
    }

    QMenu* run = window.menuBar()->addMenu(tr("&Run"));
    train = add(run, tr("&Train"), Qt::Key_F5, "train");
    pause = add(run, tr("&Pause"), Qt::Key_F6, "pause");
    resume = add(run, tr("&Resume"), Qt::Key_F7, "resume");
    stop = add(run, tr("&Stop"), Qt::SHIFT | Qt::Key_F5, "stop");

    about = add(window.menuBar()->addMenu(tr("&Help")), tr("&About Espalier"));
}

}  // namespace espalier::ui
