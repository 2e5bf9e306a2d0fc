// The brush and the fill, on a mask.
#pragma once

#include <QPointF>

#include "core/tasks/scene.h"

namespace espalier::ui {

/// A line with round ends. It takes at least the pixels that its ends lie in.
void paintStroke(ClassMask& mask, QPointF from, QPointF to, double radius, uint8_t label);
/// All that is of one class with that pixel, or unpainted like it, and joined to it side by side.
void fillFrom(ClassMask& mask, QPoint start, uint8_t label);

}  // namespace espalier::ui
