#include "ui/canvas/wire_item.h"

#include <QPainter>

#include "ui/canvas/arrangement.h"
#include "ui/common/theme.h"

namespace espalier::ui {
namespace {

constexpr double kGrabWidth = 10;

}  // namespace

WireItem::WireItem(const NodeItem* source, const NodeItem* reader) : source_(source), reader_(reader) {
    setFlag(ItemIsSelectable, reader != nullptr);
    setZValue(reader != nullptr ? -1 : 1);
    setPen(QPen(Qt::black, kGrabWidth));  // Sets the bounds; paint() uses a thinner one.
}

void WireItem::routeTo(QPointF end) {
    const QPointF start = source_->outputPort();
    const QPointF span = end - start;
    QPainterPath route(start);
    const bool skipsLayers = span.y() > kRowPitch || span.y() < 0;
    if (reader_ != nullptr && skipsLayers && std::abs(span.x()) < kNodeWidth / 2) {
        // Round the side of the column, further out the more it skips.
        const double side =
            std::min(start.x(), end.x()) - kNodeWidth / 2 - std::min(60.0, 10 + std::abs(span.y()) / 25);
        const double gap = (kRowPitch - kNodeHeight) / 2;
        const double turn = std::copysign(gap, span.y());
        route.quadTo(start.x(), start.y() + gap, start.x() - gap, start.y() + gap);
        route.lineTo(side + gap, start.y() + gap);
        route.quadTo(side, start.y() + gap, side, start.y() + gap + turn);
        route.lineTo(side, end.y() - gap - turn);
        route.quadTo(side, end.y() - gap, side + gap, end.y() - gap);
        route.lineTo(end.x() - gap, end.y() - gap);
        route.quadTo(end.x(), end.y() - gap, end.x(), end.y());
    } else {
        const QPointF pull(0, std::max(std::abs(span.y()) / 2, std::min(20.0, std::abs(span.x()) / 4)));
        route.cubicTo(start + pull, end - pull, end);
    }
    setPath(route);
}

QPainterPath WireItem::shape() const { return QPainterPathStroker(pen()).createStroke(path()); }

void WireItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) {
    const bool active = isSelected() || reader_ == nullptr;
    painter->strokePath(path(),
                        QPen(active ? theme::kAccent : theme::kMuted.lighter(130), active ? 2.6 : 1.6));
}

}  // namespace espalier::ui
