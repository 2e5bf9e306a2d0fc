// Paints the wire from one layer's output to another's input.
#pragma once

#include "ui/canvas/node_item.h"

namespace espalier::ui {

class WireItem : public QGraphicsPathItem {
public:
    enum { Type = UserType + 2 };

    /// With no reader, it is a wire that is being drawn.
    WireItem(const NodeItem* source, const NodeItem* reader);

    const NodeItem* source() const { return source_; }
    const NodeItem* reader() const { return reader_; }
    void routeTo(QPointF end);
    void follow() { routeTo(reader_->inputPort()); }

    int type() const override { return Type; }
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;
    QPainterPath shape() const override;

private:
    const NodeItem* source_;
    const NodeItem* reader_;
};

}  // namespace espalier::ui
