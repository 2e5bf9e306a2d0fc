// The direction in which a diagram is drawn. A project stores its positions as if it ran down.
#pragma once

#include <QRectF>

#include "core/project/network/arrangement.h"

namespace espalier::ui {

enum class Flow { Down, Across };

/// A step down becomes this many across, and a step across as many times fewer down.
constexpr double kAcrossStretch = 4;

inline QSizeF nodeSizeIn(Flow flow) {
    return flow == Flow::Down ? QSizeF(kNodeWidth, kNodeHeight) : QSizeF(208, 58);
}

inline Position drawnPosition(const Position& stored, Flow flow) {
    return flow == Flow::Down ? stored : Position{stored.y * kAcrossStretch, stored.x / kAcrossStretch};
}

/// The stretch undoes itself.
inline Position storedPosition(QPointF drawn, Flow flow) {
    return drawnPosition({drawn.x(), drawn.y()}, flow);
}

/// One pixel along the flow.
inline QPointF downstream(Flow flow) { return flow == Flow::Down ? QPointF(0, 1) : QPointF(1, 0); }

inline QPointF inputPort(const QRectF& box, Flow flow = Flow::Down) {
    return flow == Flow::Down ? QPointF(box.center().x(), box.top()) : QPointF(box.left(), box.center().y());
}

inline QPointF outputPort(const QRectF& box, Flow flow = Flow::Down) {
    return 2 * box.center() - inputPort(box, flow);
}

}  // namespace espalier::ui
