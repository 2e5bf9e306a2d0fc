// The ways that wires take between layers: round those that stand between them, and each on a track of its
// own. Only wires that leave one layer, and so carry the same values, run together.
#pragma once

#include <QPainterPath>

#include "core/project/network/wiring.h"
#include "ui/canvas/flow.h"

namespace espalier::ui {

struct Route {
    /// Places in the network.
    int source, reader;
    /// From the source's port to the reader's.
    QPolygonF corners;

    QPointF end() const { return corners.back(); }
    QPainterPath path() const;
    QRectF bounds() const;
    double distanceTo(QPointF point) const;
};

/// By reader, and then in the order of its inputs.
std::vector<Route> routesBetween(std::vector<QRectF> boxes, const Wiring& wiring, Flow flow);

}  // namespace espalier::ui
