// One picture to paint a mask or draw boxes on, with zoom.
#pragma once

#include <QWidget>

#include "ui/annotation/annotation_book.h"

namespace espalier::ui {

class AnnotationCanvas : public QWidget {
    Q_OBJECT
public:
    /// For masks.
    enum class Tool { Brush, Fill, Eraser };

    explicit AnnotationCanvas(AnnotationBook& book);

    /// `size` is the picture's own, and `picture` may be smaller. A null one takes no edits.
    void display(QImage picture, Size2d size);
    /// Shown faintly, where nothing is annotated. May be empty.
    void propose(Annotation proposal);
    const Annotation& proposal() const { return proposal_; }

    void setTool(Tool tool) { tool_ = tool; }
    /// The class of what is drawn next, and of the chosen box.
    void setLabel(int label);
    /// In the screen's pixels, so that zooming in makes it finer.
    void setBrushSize(int size);
    void deleteChosenBox();
    /// Call it when the annotation has been changed from outside.
    void refresh();

    void zoomBy(double factor) { zoomAround(QRectF(rect()).center(), factor); }
    void fit();
    /// Where a point of the picture is shown.
    QPointF toScreen(QPointF point) const { return point * zoom_ + origin_; }
    bool isDragging() const { return drag_ != Drag::None; }

signals:
    void edited();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    enum class Drag { None, Pan, Stroke, NewBox, Box };
    /// A box, and those of its edges that follow the mouse.
    struct Grip {
        int box = -1;
        Qt::Edges edges;
    };

    QPointF toPicture(QPointF point) const { return (point - origin_) / zoom_; }
    QRectF shown(const BoundingBox& box) const {
        return {toScreen({box.left, box.top}), toScreen({box.right, box.bottom})};
    }
    void zoomAround(QPointF centre, double factor);
    void paintMask(QPainter& painter) const;
    void paintBoxes(QPainter& painter) const;
    void strokeTo(QPointF point);
    Grip gripAt(QPointF point) const;
    /// What the drag has come to.
    BoundingBox draggedBox() const;

    AnnotationBook& book_;
    QImage picture_;
    Size2d size_{1, 1};
    Annotation proposal_;
    double zoom_ = 1;
    QPointF origin_;
    bool isFitted_ = true;
    Tool tool_ = Tool::Brush;
    int label_ = 0, brushSize_ = 0;
    Drag drag_ = Drag::None;
    Grip grip_;
    /// On the screen.
    QPointF pressed_, mouse_;
    /// The book's, during a stroke.
    ClassMask* painted_ = nullptr;
};

}  // namespace espalier::ui
