// The view of the network that the mouse and the arrow keys act on.
#pragma once

#include <QTimer>

#include "ui/canvas/diagram_view.h"

class QLabel;

namespace espalier::ui {

class Canvas : public DiagramView {
    Q_OBJECT
public:
    explicit Canvas(Editor& editor);

    /// For layers that are dragged in from another widget. Points are on the screen.
    void carry(const Fragment& fragment, QPoint point);
    void drop(QPoint point);
    /// Shows a line over the foot of the canvas for a while.
    void remark(const QString& words, bool isRefusal);

signals:
    /// A wire was dropped on no layer, or the ground was double-clicked; `source` is then empty.
    void layerWanted(const QString& source, QPointF position);
    void layerActivated();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void keyReleaseEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

    const Gesture* gesture() const override { return gesture_.get(); }
    QPointF pointer() const override { return pointer_; }

private:
    /// Null unless a port is there.
    std::unique_ptr<Gesture> wireFrom(QPointF point);
    void pressAt(QPointF point, Qt::KeyboardModifiers modifiers);
    void follow(QPointF position, Qt::KeyboardModifiers modifiers);
    void scrollAtEdge();
    void finishGesture();
    void step(QPoint direction, Qt::KeyboardModifiers modifiers);

    std::unique_ptr<Gesture> gesture_;
    QPointF pressed_, pointer_;
    Qt::KeyboardModifiers modifiers_;
    bool isDragging_ = false, isPanning_ = false, spaceIsDown_ = false;
    QLabel* remark_;
    QTimer remarkTimer_, edgeTimer_;
};

}  // namespace espalier::ui
