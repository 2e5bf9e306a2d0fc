#include "ui/canvas/diagram_view.h"

#include <QTimer>
#include <QToolTip>
#include <QWheelEvent>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kMargin = 20;

}  // namespace

DiagramView::DiagramView(Editor& editor) : editor_(editor) {
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMinimumSize(240, 140);
    connect(&editor, &Editor::changed, this, qOverload<>(&QWidget::update));
    connect(&editor, &Editor::selectionChanged, this, qOverload<>(&QWidget::update));
    connect(&editor, &Editor::opened, this, &DiagramView::fitReadably);
    // Later, when the list of problems has taken its room.
    connect(&editor, &Editor::revealed, this, [this] {
        QTimer::singleShot(0, this, [this] {
            if (const DrawnLayer* node = editor_.drawing().find(editor_.cursor())) bringIntoView(node->box);
        });
    });
}

void DiagramView::zoom(double factor, QPointF anchor) {
    const QPointF held = toDiagram(anchor);
    scale_ = std::clamp(scale_ * factor, kSmallestScale, 3.0);
    pan(anchor - toView(held));
}

void DiagramView::pan(QPointF by) {
    offset_ += by;
    update();
}

void DiagramView::fit(double leastScale) {
    const QRectF used =
        editor_.drawing().nodes.empty() ? QRectF(0, 0, kNodeWidth, height()) : editor_.drawing().bounds();
    const QSizeF room = QSizeF(size()) - QSizeF(2 * kMargin, 2 * kMargin);
    scale_ = editor_.drawing().nodes.empty()
                 ? 1
                 : std::clamp(std::min(room.width() / used.width(), room.height() / used.height()),
                              leastScale, 1.0);
    // Left of the middle, as remarks and branches go on the right.
    const QPointF corner(kMargin + std::max(0.0, (room.width() - used.width() * scale_) * 0.3),
                         kMargin + (editor_.flow() == Flow::Across
                                        ? std::max(0.0, (room.height() - used.height() * scale_) * 0.3)
                                        : 0));
    pan((corner - toView(used.topLeft())).toPoint());
}

void DiagramView::fitReadably() {
    needsFit_ = !isVisible();  // A hidden view does not know its size yet.
    fit(0.8);
}

void DiagramView::bringIntoView(const QRectF& box) {
    const QRectF shown(toView(box.topLeft()), toView(box.bottomRight()));
    const QRectF room = QRectF(rect()).adjusted(kMargin, kMargin, -kMargin, -kMargin - kNodeHeight * scale_);
    pan(QPointF(std::max(room.left() - shown.left(), std::min(0.0, room.right() - shown.right())),
                std::max(room.top() - shown.top(), std::min(0.0, room.bottom() - shown.bottom())))
            .toPoint());
}

void DiagramView::showEvent(QShowEvent* /*event*/) {
    if (needsFit_) QTimer::singleShot(0, this, &DiagramView::fitReadably);
}

void DiagramView::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoom(std::pow(1.0015, event->angleDelta().y()), event->position());
        return;
    }
    const QPoint by = event->pixelDelta().isNull() ? event->angleDelta() / 2 : event->pixelDelta();
    pan(event->modifiers().testFlag(Qt::ShiftModifier) ? by.transposed() : by);
}

bool DiagramView::event(QEvent* event) {
    if (event->type() == QEvent::NativeGesture) {
        const auto& pinch = *static_cast<QNativeGestureEvent*>(event);
        if (pinch.gestureType() == Qt::ZoomNativeGesture) zoom(1 + pinch.value(), pinch.position());
    }
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto& help = *static_cast<QHelpEvent*>(event);
    const DrawnLayer* node = editor_.drawing().nodeAt(toDiagram(help.pos()));
    QToolTip::showText(
        help.globalPos(),
        node == nullptr
            ? QString()
            : ui::toolTip(text(node->layer->name) + ": " + node->summary()) +
                  ui::toolTip(node->problem != nullptr ? node->fault() : text(node->definition->help)),
        this);
    return true;
}

void DiagramView::paintGround(QPainter& painter) const {
    const theme::Colours& colours = theme::colours();
    painter.fillRect(rect(), colours.window);
    const double pitch = 2 * kGrid * scale_;
    if (pitch < 14) return;
    const QPointF first(std::fmod(offset_.x(), pitch), std::fmod(offset_.y(), pitch));
    const QColor dot = theme::isDark() ? colours.border.lighter(115) : colours.border.darker(106);
    for (int row = 0; first.y() + row * pitch < height(); ++row) {
        for (int column = 0; first.x() + column * pitch < width(); ++column)
            painter.fillRect(QRect((first + QPointF(column, row) * pitch).toPoint(), QSize(2, 2)), dot);
    }
}

void DiagramView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    paintGround(painter);
    const Gesture* drag = gesture();
    const Drawing& drawing =
        drag != nullptr && drag->preview() != nullptr ? *drag->preview() : editor_.drawing();
    if (drawing.nodes.empty()) {
        painter.setPen(theme::colours().muted);
        painter.drawText(rect().marginsRemoved({40, 0, 40, 0}), Qt::AlignCenter | Qt::TextWordWrap,
                         tr("Begin with an input: drag one here from the left, or press Tab and type.\n\nOr "
                            "choose Network ▸ Start from Template."));
    }
    Emphasis emphasis{editor_.selection(), editor_.selectedWire()};
    if (drag != nullptr) drag->emphasise(emphasis);
    painter.translate(offset_);
    painter.scale(scale_, scale_);
    DiagramPainter(painter, theme::colours())
        .paint(drawing, QRectF(toDiagram({}), toDiagram(QPointF(width(), height()))), emphasis);
    if (drag != nullptr) drag->paint(painter);
    painter.resetTransform();
    paintRemark(painter, drawing);
}

/// One at a time, so that they hide little: why a drag would be refused, or a problem.
void DiagramView::paintRemark(QPainter& painter, const Drawing& drawing) {
    constexpr double kWidest = 300, kNarrowest = 170;
    const auto paint = [&](QPointF anchor, const QString& words, const QColor& colour) {
        const double room = std::clamp(width() - anchor.x() - 8, kNarrowest, kWidest);
        DiagramPainter(painter, theme::colours())
            .paintCallout({std::min(anchor.x(), width() - room - 8), anchor.y()}, room, words, colour);
    };
    if (const Gesture* drag = gesture()) {
        if (!drag->objection().isEmpty())
            paint(pointer() + QPointF(18, 34), drag->objection(), theme::colours().error);
        return;
    }
    const DrawnLayer* node = editor_.only();
    if (node == nullptr || node->problem == nullptr) {
        const auto faulty = std::ranges::find_if(drawing.nodes, &DrawnLayer::isFaulty);
        node = faulty == drawing.nodes.end() ? nullptr : &*faulty;
    }
    if (node == nullptr) return;
    // The list under the canvas has it too, so it is left out where it would cover a layer.
    const QPointF anchor = toView({node->box.right(), node->box.center().y()}) + QPointF(14, 0);
    const QRectF covered(toDiagram(anchor - QPointF(0, 36)), QSizeF(kWidest, 72) / scale_);
    const auto isCovered = [&](const DrawnLayer& other) { return other.box.intersects(covered); };
    if (anchor.x() > 0 && anchor.x() + kNarrowest < width() && std::ranges::none_of(drawing.nodes, isCovered))
        paint(anchor, node->fault(), node->isFaulty() ? theme::colours().error : theme::colours().warning);
}

}  // namespace espalier::ui
