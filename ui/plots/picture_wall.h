// Small pictures in a grid, each perhaps with a caption. A click or Enter enlarges one.
#pragma once

#include <QListWidget>

#include "core/base/on_progress.h"
#include "core/graph/program.h"

namespace espalier::ui {

struct Tile {
    QImage picture;
    QString caption, details;
    bool isWrong = false;
    /// The file that is shown in its place when it is enlarged, and a map to lay over that. Either may be
    /// empty.
    Path file;
    Array heat;
    /// If given, it makes the enlarged picture instead, off the window's thread.
    std::function<QImage(int longestSide, const OnProgress&)> render;
};

class PictureWall : public QListWidget {
public:
    explicit PictureWall(const QString& accessibleName);

    /// Each is scaled to this height. The scroll position is kept.
    void display(const std::vector<Tile>& tiles, int height);

private:
    std::vector<Tile> tiles_;
};

/// Of one height.
QImage sideBySide(const QImage& left, const QImage& right);

}  // namespace espalier::ui
