// The ways that wires take between layers, round those that stand between them.
#pragma once

#include <QPainterPath>

#include "core/project/network/wiring.h"

namespace espalier::ui {

struct Route {
    /// Places in the network.
    int source, reader;
    QPointF start, end;
    /// Where it runs up or down, between the gap under its source and the one above its reader.
    double lane = 0;

    QPolygonF corners() const;
    QPainterPath path() const;
    QRectF bounds() const;
    double distanceTo(QPointF point) const;
};

inline QPointF inputPort(const QRectF& box) { return {box.center().x(), box.top()}; }
inline QPointF outputPort(const QRectF& box) { return {box.center().x(), box.bottom()}; }

/// By reader, and then in the order of its inputs.
std::vector<Route> routesBetween(const std::vector<QRectF>& boxes, const Wiring& wiring);

}  // namespace espalier::ui
