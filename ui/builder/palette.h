// The shelf as a list with a search field, from which layers are dragged or chosen.
#pragma once

#include <QFrame>

#include "ui/builder/layer_library.h"
#include "ui/canvas/canvas.h"

class QLineEdit;

namespace espalier::ui {

class Palette : public QFrame {
    Q_OBJECT
public:
    Palette(LayerLibrary& library, Editor& editor, Canvas& canvas);

protected:
    /// The drag is the palette's own, not the desktop's, so that the canvas can show where it would land.
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void addCurrent();

    LayerLibrary& library_;
    Editor& editor_;
    Canvas& canvas_;
    QLineEdit* search_;
    OptionList* list_;
    std::optional<Fragment> carried_;
};

}  // namespace espalier::ui
