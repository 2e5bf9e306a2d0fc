// Every command of the window, with its text and shortcut, and the menus that hold them.
#pragma once

#include <QAction>
#include <QMainWindow>
#include <QUndoStack>

namespace espalier::ui {

enum class Place { Data, Network, Train, Results };

struct Actions {
    /// Adds the menus to `window`, which owns the actions.
    Actions(QMainWindow& window, QUndoStack& history);

    QAction *openData, *openFolder, *openProject, *save, *saveAs, *close, *quit;
    /// In the order of exportFormats().
    QList<QAction*> exports;
    /// In the order of Place.
    QList<QAction*> places;
    QAction *train, *pause, *resume, *stop;
    QAction* about;
};

}  // namespace espalier::ui
