#include "ui/common/actions.h"

#include <QMenuBar>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QString tr(const char* words) { return QObject::tr(words); }

/// `keys` may list several, parted by "; ".
QAction* add(QMenu* menu, const QString& words, const QString& keys = {}, const QIcon& icon = {}) {
    QAction* action = menu->addAction(icon, words);
    if (!keys.isEmpty()) action->setShortcuts(QKeySequence::listFromString(keys));
    action->setIconVisibleInMenu(false);
    action->setShortcutVisibleInContextMenu(true);
    if (!keys.isEmpty())
        action->setToolTip(QString("%1 (%2)").arg(action->iconText(),
                                                  action->shortcut().toString(QKeySequence::NativeText)));
    return action;
}

}  // namespace

Actions::Actions(QMainWindow& window, QUndoStack& history) {
    QMenuBar& bar = *window.menuBar();
    addFileMenu(bar.addMenu(tr("&File")));
    addEditMenu(bar.addMenu(tr("&Edit")), history);
    addViewMenu(bar.addMenu(tr("&View")));
    addNetworkMenu(bar.addMenu(tr("&Network")));
    addRunMenu(bar.addMenu(tr("&Run")));
    QMenu* help = bar.addMenu(tr("&Help"));
    manual = add(help, tr("&Manual"), "F1");
    about = add(help, tr("&About Espalier"));
}

QAction* Actions::addForNetwork(QMenu* menu, const char* words, const char* keys, const QString& icon) {
    network.every << add(menu, tr(words), keys, icon.isEmpty() ? QIcon() : theme::icon(icon));
    return network.every.back();
}

void Actions::addFileMenu(QMenu* file) {
    newNetwork = add(file, tr("&New"), "Ctrl+Shift+N");
    openData = add(file, tr("Open &Data..."), "Ctrl+N");
    openFolder = add(file, tr("Open &Folder..."), "Ctrl+Shift+O");
    takePictures = add(file, tr("&Take Pictures..."));
    recordSounds = add(file, tr("Record So&unds..."));
    openProject = add(file, tr("&Open Project..."), "Ctrl+O");
    importModel = add(file, tr("&Import a Model..."), "Ctrl+I");
    recent = file->addMenu(tr("Open &Recent"));
    file->addSeparator();
    save = add(file, tr("&Save"), "Ctrl+S");
    saveAs = add(file, tr("Save &As..."), "Ctrl+Shift+S");
    pack = add(file, tr("&Pack into a Zip..."));
    exportModel = add(file, tr("&Export..."), "Ctrl+E");
    QMenu* diagrams = file->addMenu(tr("Export Dia&gram"));
    for (const QString format : {"SVG", "PDF", "PNG"}) {
        diagramExports << add(diagrams, format + "...");
        diagramExports.back()->setData('.' + format.toLower());
    }
    diagrams->addSeparator();
    for (const QAction* plain : std::as_const(diagramExports)) {
        slideExports << add(diagrams, tr("%1 for a Slide...").arg(plain->iconText()));
        slideExports.back()->setData(plain->data());
    }
    file->addSeparator();
    close = add(file, tr("&Close"), "Ctrl+W");
    quit = add(file, tr("&Quit"), "Ctrl+Q");
}

void Actions::addEditMenu(QMenu* edit, QUndoStack& history) {
    QAction* undo = history.createUndoAction(edit);
    QAction* redo = history.createRedoAction(edit);
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    edit->addActions({undo, redo});
    edit->addSeparator();
    network.cut = addForNetwork(edit, "Cu&t", "Ctrl+X");
    network.copy = addForNetwork(edit, "&Copy", "Ctrl+C");
    network.paste = addForNetwork(edit, "&Paste", "Ctrl+V");
    network.duplicate = addForNetwork(edit, "D&uplicate", "Ctrl+D");
    network.remove = addForNetwork(edit, "&Delete", "Del; Backspace");
    edit->addSeparator();
    network.selectAll = addForNetwork(edit, "Select &All", "Ctrl+A");
    network.find = addForNetwork(edit, "&Find a Layer...", "Ctrl+F", "search");
}

void Actions::addViewMenu(QMenu* view) {
    for (const char* index : {"&Data", "&Network", "&Train", "&Results", "&Sweep", "I&mprove"})
        tabs << add(view, tr(index), QString("Ctrl+%1").arg(tabs.size() + 1));
    view->addSeparator();
    network.zoomIn = addForNetwork(view, "Zoom &In", "Ctrl++; Ctrl+=", "zoom_in");
    network.zoomOut = addForNetwork(view, "Zoom &Out", "Ctrl+-", "zoom_out");
    network.fit = addForNetwork(view, "&Fit the View", "F", "fit");
    network.leftToRight = addForNetwork(view, "Left to Ri&ght", "R");
    network.leftToRight->setCheckable(true);
    network.summary = addForNetwork(view, "&Summary", "Ctrl+T", "summary");
    network.summary->setCheckable(true);
    network.budget = addForNetwork(view, "B&udget", "", "chip");
    network.budget->setCheckable(true);
    network.budget->setToolTip(
        tr("Design for a microcontroller: show the flash and the RAM that the network needs"));
    network.live = addForNetwork(view, "&Live", "Ctrl+L");
    network.live->setCheckable(true);
    network.live->setToolTip(tr("Train each edit for a few seconds, and show how it does (Ctrl+L)"));
    view->addSeparator();
    darkTheme = add(view, tr("Dar&k Theme"));
    darkTheme->setCheckable(true);
}

void Actions::addRunMenu(QMenu* menu) {
    run.train = add(menu, tr("&Train"), "F5", theme::icon("train", &theme::Colours::surface));
    run.pause = add(menu, tr("&Pause"), "F6", theme::icon("pause"));
    run.resume = add(menu, tr("&Resume"), "F7", theme::icon("train"));
    run.stop = add(menu, tr("&Stop"), "Shift+F5", theme::icon("stop"));
    menu->addSeparator();
    run.step = add(menu, tr("Take &One Step"), "F10");
    run.step->setIconText(tr("One step"));
    run.moreEpochs = add(menu, tr("Train for &More Epochs"));
    run.moreEpochs->setIconText(tr("More epochs"));
    run.fork = add(menu, tr("&Fork from the Best Checkpoint"), "Ctrl+F5");
    run.fork->setIconText(tr("Fork"));
    run.fork->setToolTip(
        tr("Train the network as it is now, starting from this run's best weights (Ctrl+F5)"));
    run.forkLast = add(menu, tr("Fork from the &Last Checkpoint"));
    run.fromWeights = add(menu, tr("Train from &Weights..."));
    run.fineTune = add(menu, tr("Fine-t&une on Other Pictures..."));
    run.pretrained = add(menu, tr("Start from a Pretraine&d Network..."));
    run.unfreeze = add(menu, tr("Unfree&ze the Last Blocks"));
    menu->addSeparator();
    run.findRate = add(menu, tr("Find a L&earning Rate"));
    run.improve = add(menu, tr("&Improve the Design"), "F9");
}

void Actions::addNetworkMenu(QMenu* menu) {
    network.add = addForNetwork(menu, "&Add a Layer...", "Tab", "add");
    network.fromTemplate = addForNetwork(menu, "Start from &Template...");
    network.arrange = addForNetwork(menu, "Arran&ge", "L", "arrange");
    menu->addSeparator();
    network.settings = addForNetwork(menu, "&Edit Settings", "Return; Enter");
    network.rename = addForNetwork(menu, "&Rename...", "F2");
    network.bypass = addForNetwork(menu, "&Bypass", "B");
    network.output = addForNetwork(menu, "&Mark as the Output", "O");
    menu->addSeparator();
    network.wire = addForNetwork(menu, "&Wire From...", "W");
    network.unwire = addForNetwork(menu, "Remo&ve a Wire...", "U");
    network.swapInputs = addForNetwork(menu, "Swap &Inputs", "X");
    network.share = addForNetwork(menu, "&Share Weights With...", "S");
    network.unshare = addForNetwork(menu, "Stop S&haring Weights");
    menu->addSeparator();
    network.group = addForNetwork(menu, "Grou&p into a Block...", "Ctrl+G", "group");
    network.ungroup = addForNetwork(menu, "&Ungroup", "Ctrl+Shift+G");
    network.open = addForNetwork(menu, "&Open the Block", "Alt+Down");
    network.leave = addForNetwork(menu, "&Leave the Block", "Alt+Up", "back");
    network.keep = addForNetwork(menu, "&Keep for Other Projects");
    menu->addSeparator();
    network.nextProblem = addForNetwork(menu, "&Next Problem", "F8");
    network.fix = addForNetwork(menu, "&Fix the Problem", "Alt+Return");
}

}  // namespace espalier::ui
