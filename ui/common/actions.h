// Every command of the window, with its text and shortcut, and the menus that hold them.
#pragma once

#include <QAction>
#include <QMainWindow>
#include <QUndoStack>

namespace espalier::ui {

enum class Tab { Data, Network, Train, Results, Sweep, Improve };

/// Those of the Network tab.
struct NetworkActions {
    QAction *cut, *copy, *paste, *duplicate, *remove, *selectAll, *find;
    QAction *add, *fromTemplate, *settings, *rename, *bypass;
    QAction *wire, *unwire, *swapInputs, *share, *unshare, *output;
    QAction *group, *ungroup, *open, *leave, *keep;
    QAction *nextProblem, *fix;
    QAction *zoomIn, *zoomOut, *fit, *arrange, *summary, *budget, *live, *leftToRight;
    QList<QAction*> every;
};

struct RunActions {
    QAction *train, *pause, *resume, *stop;
    QAction *step, *moreEpochs, *fork, *forkLast, *findRate, *fromWeights, *fineTune, *pretrained, *unfreeze,
        *improve;
};

struct Actions {
    /// Adds the menus to `window`, which owns the actions.
    Actions(QMainWindow& window, QUndoStack& history);

    QAction *newNetwork, *exportModel, *openData, *openFolder, *takePictures, *recordSounds, *openProject,
        *importModel, *save, *saveAs, *pack, *close, *quit;
    QMenu* recent;

    /// Each has its file's ending as its data.
    QList<QAction*> diagramExports, slideExports;
    /// In the order of Place.
    QList<QAction*> tabs;
    NetworkActions network;
    RunActions run;
    QAction *darkTheme, *manual, *about;

private:
    void addFileMenu(QMenu* file);
    void addEditMenu(QMenu* edit, QUndoStack& history);
    void addViewMenu(QMenu* view);
    void addNetworkMenu(QMenu* menu);
    void addRunMenu(QMenu* menu);
    QAction* addForNetwork(QMenu* menu, const char* words, const char* keys = "", const QString& icon = {});
};

}  // namespace espalier::ui
