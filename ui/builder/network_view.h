// The Network tab: the palette, the canvas with its tools and lists, and the inspector.
#pragma once

#include <QSplitter>

#include "ui/builder/network_commands.h"

namespace espalier::ui {

class NetworkView : public QSplitter {
    Q_OBJECT
public:
    NetworkView(Editor& editor, const NetworkActions& actions);
    ~NetworkView() override;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QWidget* makeToolBar();
    QWidget* makeMiddle();
    void showContextMenu(QPoint point);

    Editor& editor_;
    const NetworkActions& actions_;
    LayerLibrary library_;
    Canvas* canvas_;
    NetworkCommands* commands_;
    QSplitter* rows_;
};

}  // namespace espalier::ui
