// A window onto a drawing: zooming, panning, and the painting of what is in sight.
#pragma once

#include <QWidget>

#include "ui/canvas/gestures.h"

namespace espalier::ui {

class DiagramView : public QWidget {
    Q_OBJECT
public:
    explicit DiagramView(Editor& editor);

    QPointF toDiagram(QPointF point) const { return (point - offset_) / scale_; }
    QPointF toView(QPointF point) const { return point * scale_ + offset_; }
    double scale() const { return scale_; }

    /// The point of the view at `anchor` stays where it is.
    void zoom(double factor, QPointF anchor);
    void pan(QPointF by);
    /// Shows as much of the diagram as it can at no less than this scale, from its top.
    void fit(double leastScale = kSmallestScale);
    /// Pans no more than it must.
    void bringIntoView(const QRectF& box);

    static constexpr double kSmallestScale = 0.02;

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void showEvent(QShowEvent* event) override;
    bool event(QEvent* event) override;

    Editor& editor() const { return editor_; }
    /// The drag that is going on, or null.
    virtual const Gesture* gesture() const = 0;
    /// Where that drag is, in the view.
    virtual QPointF pointer() const = 0;

private:
    void fitReadably();
    void paintGround(QPainter& painter) const;
    void paintRemark(QPainter& painter, const Drawing& drawing);

    Editor& editor_;
    QPointF offset_;
    double scale_ = 1;
    bool needsFit_ = true;
};

}  // namespace espalier::ui
