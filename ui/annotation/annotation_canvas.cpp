#include "ui/annotation/annotation_canvas.h"

#include <QMouseEvent>
#include <QPainter>

#include "ui/annotation/strokes.h"
#include "ui/common/theme.h"
#include "ui/common/wording.h"
#include "ui/plots/scene_pictures.h"

namespace espalier::ui {
namespace {

constexpr double kReachOfAnEdge = 5;

Qt::CursorShape cursorFor(Qt::Edges edges) {
    const bool isSideways = edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge),
               isUpright = edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge);
    if (isSideways && isUpright)
        return edges.testFlag(Qt::LeftEdge) == edges.testFlag(Qt::TopEdge) ? Qt::SizeFDiagCursor
                                                                           : Qt::SizeBDiagCursor;
    return isSideways ? Qt::SizeHorCursor : isUpright ? Qt::SizeVerCursor : Qt::SizeAllCursor;
}

}  // namespace

AnnotationCanvas::AnnotationCanvas(AnnotationBook& book) : book_(book) {
    setAccessibleName(tr("Picture to annotate"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::CrossCursor);
    setMinimumSize(320, 240);
}

void AnnotationCanvas::display(QImage picture, Size2d size) {
    picture_ = std::move(picture);
    proposal_ = {};
    if (std::exchange(size_, size) != size || isFitted_) fit();
    refresh();
}

void AnnotationCanvas::propose(Annotation proposal) {
    proposal_ = std::move(proposal);
    update();
}

void AnnotationCanvas::refresh() {
    drag_ = Drag::None;
    grip_ = {};
    update();
}

void AnnotationCanvas::setLabel(int label) {
    label_ = label;
    if (grip_.box < 0 || book_.present().boxes[grip_.box].label == label) return update();
    book_.edit().boxes[grip_.box].label = label;
    update();
    emit edited();
}

void AnnotationCanvas::setBrushSize(int size) {
    brushSize_ = size;
    update();
}

void AnnotationCanvas::deleteChosenBox() {
    if (grip_.box < 0) return;
    book_.deleteBox(grip_.box);
    refresh();
    emit edited();
}

void AnnotationCanvas::fit() {
    const QSizeF own(static_cast<double>(size_[1]), static_cast<double>(size_[0]));
    zoom_ = std::min((width() - 16) / own.width(), (height() - 16) / own.height());
    origin_ = QPointF(width() - own.width() * zoom_, height() - own.height() * zoom_) / 2;
    isFitted_ = true;
    update();
}

void AnnotationCanvas::zoomAround(QPointF centre, double factor) {
    const QPointF fixed = toPicture(centre);
    zoom_ = std::clamp(zoom_ * factor, 100 / static_cast<double>(std::max(size_[0], size_[1])), 100.0);
    origin_ = centre - fixed * zoom_;
    isFitted_ = false;
    update();
}

void AnnotationCanvas::resizeEvent(QResizeEvent* /*event*/) {
    if (isFitted_) fit();
}

void AnnotationCanvas::wheelEvent(QWheelEvent* event) {
    zoomAround(event->position(), std::pow(1.25, event->angleDelta().y() / 120.0));
}

void AnnotationCanvas::leaveEvent(QEvent* /*event*/) { update(); }

void AnnotationCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::colours().border);
    if (picture_.isNull()) return;
    const QRectF area(origin_, toScreen({static_cast<double>(size_[1]), static_cast<double>(size_[0])}));
    painter.setRenderHint(QPainter::SmoothPixmapTransform, area.width() < 8 * picture_.width());
    painter.drawImage(area, picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    book_.hasMasks() ? paintMask(painter) : paintBoxes(painter);
}

/// It is sampled for the screen's pixels, so the time does not grow with the picture.
void AnnotationCanvas::paintMask(QPainter& painter) const {
    const ClassMask& mask = book_.present().mask;
    const bool proposes = proposal_.mask.size == mask.size;
    ClassMask painted{{height(), width()},
                      std::vector(static_cast<size_t>(height()) * width(), ClassMask::kIgnored)},
        proposed = painted;
    Integers columns(width());
    for (int x = 0; x < width(); ++x) columns[x] = qFloor(toPicture({x + 0.5, 0}).x());
    for (int y = 0; y < height(); ++y) {
        const int64_t row = qFloor(toPicture({0, y + 0.5}).y());
        for (int x = 0; row >= 0 && row < mask.size[0] && x < width(); ++x) {
            if (columns[x] < 0 || columns[x] >= mask.size[1]) continue;
            const int64_t from = row * mask.size[1] + columns[x], to = int64_t{y} * width() + x;
            painted.classes[to] = mask.classes[from];
            if (proposes && mask.classes[from] == ClassMask::kIgnored)
                proposed.classes[to] = proposal_.mask.classes[from];
        }
    }
    if (proposes) painter.drawImage(0, 0, tintOf(proposed, false, 0.6));
    painter.drawImage(0, 0, tintOf(painted, true));
    if (!underMouse() || mouse_.isNull() || tool_ == Tool::Fill) return;
    for (const QPen& pen :
         {QPen(Qt::black, 3), QPen(tool_ == Tool::Eraser ? Qt::white : colourOfMask(label_), 1.5)}) {
        painter.setPen(pen);
        painter.drawEllipse(mouse_, brushSize_ / 2.0, brushSize_ / 2.0);
    }
}

void AnnotationCanvas::paintBoxes(QPainter& painter) const {
    const auto paint = [&](const BoundingBox& box, Qt::PenStyle style, bool isChosen) {
        const QRectF area = shown(box);
        QColor colour = colourOfBox(box.label);
        painter.setPen(QPen(colour, 2, style));
        painter.drawRect(area);
        if (!isChosen) return;
        for (const QPointF corner : {area.topLeft(), area.topRight(), area.bottomLeft(), area.bottomRight()})
            painter.fillRect(QRectF(corner - QPointF(4, 4), QSizeF(8, 8)), colour);
        colour.setAlpha(60);
        painter.fillRect(area, colour);
    };
    for (const BoundingBox& box : proposal_.boxes) paint(box, Qt::DotLine, false);
    for (int index = 0; const BoundingBox& box : book_.present().boxes) {
        const bool isChosen = index++ == grip_.box;
        paint(isChosen && drag_ == Drag::Box ? draggedBox() : box, Qt::SolidLine, isChosen);
    }
    if (drag_ == Drag::NewBox) paint(draggedBox(), Qt::SolidLine, false);
}

/// An edge comes before an inside, and a small box before a large one.
AnnotationCanvas::Grip AnnotationCanvas::gripAt(QPointF point) const {
    Grip best;
    std::pair nearest{true, HUGE_VAL};
    for (int index = 0; const BoundingBox& box : book_.present().boxes) {
        const QRectF area = shown(box);
        const double reach = std::min({kReachOfAnEdge, area.width() / 3, area.height() / 3});
        Grip grip{index++};
        if (!area.adjusted(-kReachOfAnEdge, -kReachOfAnEdge, kReachOfAnEdge, kReachOfAnEdge).contains(point))
            continue;
        grip.edges.setFlag(Qt::LeftEdge, point.x() < area.left() + reach)
            .setFlag(Qt::RightEdge, point.x() > area.right() - reach);
        grip.edges.setFlag(Qt::TopEdge, point.y() < area.top() + reach)
            .setFlag(Qt::BottomEdge, point.y() > area.bottom() - reach);
        if (const std::pair rank{!grip.edges, box.area()}; rank < nearest)
            std::tie(best, nearest) = std::pair(grip, rank);
    }
    return best;
}

BoundingBox AnnotationCanvas::draggedBox() const {
    QRectF area(toPicture(pressed_), toPicture(mouse_));
    int32_t label = label_;
    if (drag_ == Drag::Box) {
        const BoundingBox& box = book_.present().boxes[grip_.box];
        const QPointF shift = area.bottomRight() - area.topLeft();
        const auto moved = [&](Qt::Edge edge, double by) {
            return !grip_.edges || grip_.edges.testFlag(edge) ? by : 0;
        };
        area = QRectF(box.left, box.top, box.width(), box.height())
                   .adjusted(moved(Qt::LeftEdge, shift.x()), moved(Qt::TopEdge, shift.y()),
                             moved(Qt::RightEdge, shift.x()), moved(Qt::BottomEdge, shift.y()));
        label = box.label;
    }
    area = area.normalized();
    return BoundingBox{.left = static_cast<float>(area.left()),
                       .top = static_cast<float>(area.top()),
                       .right = static_cast<float>(area.right()),
                       .bottom = static_cast<float>(area.bottom()),
                       .label = label}
        .clippedTo(size_);
}

void AnnotationCanvas::strokeTo(QPointF point) {
    paintStroke(*painted_, toPicture(mouse_), toPicture(point), brushSize_ / zoom_ / 2,
                tool_ == Tool::Eraser ? ClassMask::kIgnored : static_cast<uint8_t>(label_));
}

void AnnotationCanvas::mousePressEvent(QMouseEvent* event) {
    if (picture_.isNull() || isDragging()) return;
    pressed_ = mouse_ = event->position();
    if (event->button() != Qt::LeftButton) {
        drag_ = Drag::Pan;
    } else if (!book_.hasMasks()) {
        grip_ = event->modifiers().testFlag(Qt::ShiftModifier) ? Grip() : gripAt(mouse_);
        drag_ = grip_.box < 0 ? Drag::NewBox : Drag::Box;
    } else if (tool_ == Tool::Fill) {
        const QPointF point = toPicture(mouse_);
        fillFrom(book_.edit().mask, {qFloor(point.x()), qFloor(point.y())}, static_cast<uint8_t>(label_));
        emit edited();
    } else {
        drag_ = Drag::Stroke;
        painted_ = &book_.edit().mask;
        strokeTo(mouse_);
    }
    update();
}

void AnnotationCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (drag_ == Drag::Stroke) strokeTo(event->position());
    if (drag_ == Drag::Pan) {
        origin_ += event->position() - mouse_;
        isFitted_ = false;
    }
    mouse_ = event->position();
    if (!isDragging() && !book_.hasMasks()) {
        const Grip grip = event->modifiers().testFlag(Qt::ShiftModifier) ? Grip() : gripAt(mouse_);
        setCursor(grip.box < 0 ? Qt::CrossCursor : cursorFor(grip.edges));
    }
    update();
}

void AnnotationCanvas::mouseReleaseEvent(QMouseEvent* event) {
    if (event->buttons() != Qt::NoButton) return;
    if (drag_ == Drag::Stroke) strokeTo(event->position());
    mouse_ = event->position();
    bool hasEdited = drag_ == Drag::Stroke;
    if (drag_ == Drag::NewBox || drag_ == Drag::Box) {
        const BoundingBox box = draggedBox();
        const QRectF area = shown(box);
        // A click only chooses.
        hasEdited = (mouse_ - pressed_).manhattanLength() > 2 && std::min(area.width(), area.height()) > 2;
        if (hasEdited && drag_ == Drag::NewBox) book_.edit().boxes.push_back(box);
        if (hasEdited && drag_ == Drag::Box) book_.edit().boxes[grip_.box] = box;
    }
    drag_ = Drag::None;
    update();
    if (hasEdited) emit edited();
}

}  // namespace espalier::ui
