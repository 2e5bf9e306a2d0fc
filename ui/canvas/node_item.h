// Paints one layer: its name, its main settings, its output shape and any fault.
#pragma once

#include <QGraphicsItem>

#include "core/project/lowering.h"

namespace espalier::ui {

class NodeItem : public QGraphicsItem {
public:
    enum { Type = UserType + 1 };

    explicit NodeItem(std::string name);

    /// `lowered` is null while there is no data to find shapes with.
    void display(const Layer& layer, const LoweredLayer* lowered, const QString& fault);

    const std::string& name() const { return name_; }
    const QString& shapeText() const { return shape_; }
    const QString& fault() const { return fault_; }
    bool hasOutput() const { return hasOutput_; }
    // In the scene.
    QPointF inputPort() const;
    QPointF outputPort() const;

    int type() const override { return Type; }
    QRectF boundingRect() const override;
    QPainterPath shape() const override;
    void paint(QPainter* painter, const QStyleOptionGraphicsItem* option, QWidget* widget) override;

private:
    std::string name_;
    QString summary_, shape_, fault_;
    QColor colour_;
    bool hasInput_ = true, hasOutput_ = true, greyed_ = false;
};

/// "32 × 14 × 14"
QString shapeText(const Shape& shape);

}  // namespace espalier::ui
