// What a drag on the canvas does. Each shows its outcome while it lasts, and makes at most one edit at its
// end.
#pragma once

#include "ui/canvas/diagram_painter.h"
#include "ui/canvas/editor.h"

namespace espalier::ui {

/// All points are in the diagram.
class Gesture {
public:
    virtual ~Gesture() = default;

    virtual void move(QPointF point, Qt::KeyboardModifiers modifiers) = 0;
    virtual void finish() = 0;
    /// Over the diagram.
    virtual void paint(QPainter& /*painter*/) const {}
    /// To be shown in place of the editor's drawing; may be null.
    virtual const Drawing* preview() const { return nullptr; }
    virtual void emphasise(Emphasis& /*emphasis*/) const {}
    /// Why letting go now would be refused; empty if it would not.
    virtual QString objection() const { return {}; }
};

/// On the grid, or in line with a layer that is nearly so. `ignored` layers give no lines.
QPointF snapped(QPointF corner, const Drawing& drawing, const NameSet& ignored = {});

std::unique_ptr<Gesture> selectByBand(Editor& editor, QPointF start, bool adds);
/// A layer that has no wires is put into the wire that it is dropped on.
std::unique_ptr<Gesture> moveLayers(Editor& editor, const DrawnLayer& grabbed, QPointF start);
/// New layers, which go into the wire or after the layer that they are dropped on.
std::unique_ptr<Gesture> carryLayers(Editor& editor, Fragment fragment);

/// One end of `wire` is empty, and follows the pointer. `lifted` is the wire that it replaces, if any.
/// `onNowhere` is told where a new wire from an output is dropped on no layer.
std::unique_ptr<Gesture> drawWire(Editor& editor, Wire wire, std::optional<Wire> lifted,
                                  std::function<void(QPointF)> onNowhere);

}  // namespace espalier::ui
