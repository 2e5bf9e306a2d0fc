#include "ui/canvas/canvas.h"

#include <QMouseEvent>
#include <QStyle>
#include <QVBoxLayout>

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kPortReach = 7;
constexpr double kWireReach = 6;
constexpr double kLeastDrag = 4;

QPoint directionOf(int key) {
    return {key == Qt::Key_Right  ? 1
            : key == Qt::Key_Left ? -1
                                  : 0,
            key == Qt::Key_Down ? 1
            : key == Qt::Key_Up ? -1
                                : 0};
}

/// The nearest in that direction, with those straight ahead preferred.
const DrawnLayer* neighbourOf(const DrawnLayer& node, QPoint direction, const Drawing& drawing) {
    const DrawnLayer* nearest = nullptr;
    double least = HUGE_VAL;
    for (const DrawnLayer& other : drawing.nodes) {
        const QPointF apart = other.box.center() - node.box.center();
        const double ahead = QPointF::dotProduct(apart, direction);
        const double distance = ahead + 3 * std::abs(QPointF::dotProduct(apart, direction.transposed()));
        if (ahead < kGrid || distance >= least) continue;
        least = distance;
        nearest = &other;
    }
    return nearest;
}

}  // namespace

Canvas::Canvas(Editor& editor) : DiagramView(editor), remark_(paragraph({}, "body")) {
    setAccessibleName(tr("Network canvas"));
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    remark_->setAccessibleName(tr("Remark"));
    remark_->setAttribute(Qt::WA_TransparentForMouseEvents);
    remark_->hide();
    auto* layout = new QVBoxLayout(this);
    layout->addStretch();
    layout->addWidget(remark_);
    remarkTimer_.setSingleShot(true);
    edgeTimer_.setInterval(16);
    connect(&remarkTimer_, &QTimer::timeout, remark_, &QWidget::hide);
    connect(&edgeTimer_, &QTimer::timeout, this, &Canvas::scrollAtEdge);
    connect(&editor, &Editor::refused, this, [this](const QString& reason) { remark(reason, true); });
    connect(&editor, &Editor::changed, this, [this] {
        gesture_.reset();  // It points into the old drawing.
        remark_->hide();
    });
    connect(&editor, &Editor::selectionChanged, this, [this, &editor] {
        const DrawnLayer* node = editor.only();
        setAccessibleDescription(
            node == nullptr
                ? QString()
                : QStringList{text(node->layer->name), node->summary(), node->shape(), node->fault()}.join(
                      ", "));
    });
}

void Canvas::remark(const QString& words, bool isRefusal) {
    remark_->setText(words);
    setRole(*remark_, isRefusal ? "refusal" : "news");
    remark_->show();
    remarkTimer_.start(8000);
}

std::unique_ptr<Gesture> Canvas::wireFrom(QPointF point) {
    const Drawing& drawing = editor().drawing();
    if (scale() < 0.3) return nullptr;
    const auto isNear = [&](QPointF port) { return (port - point).manhattanLength() <= 1.3 * kPortReach; };
    for (const DrawnLayer& node : drawing.nodes) {
        const std::string& name = node.layer->name;
        if (node.hasOutput() && isNear(node.outputPort()))
            return drawWire(editor(), {name, ""}, {},
                            [this, name](QPointF position) { emit layerWanted(text(name), position); });
        if (node.hasInput() && node.layer->from.empty() && isNear(node.inputPort()))
            return drawWire(editor(), {"", name}, {}, {});
    }
    for (const Route& route : drawing.routes) {
        if (isNear(route.end()))
            return drawWire(editor(), {drawing.wireOf(route).source, ""}, drawing.wireOf(route), {});
    }
    return nullptr;
}

void Canvas::pressAt(QPointF point, Qt::KeyboardModifiers modifiers) {
    const Drawing& drawing = editor().drawing();
    const bool adds = modifiers.testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
    gesture_ = wireFrom(point);
    if (gesture_) return;
    if (const DrawnLayer* node = drawing.nodeAt(point)) {
        const std::string& name = node->layer->name;
        NameSet names = adds || editor().selection().contains(name) ? editor().selection() : NameSet();
        if (!names.insert(name).second && adds) names.erase(name);
        editor().select(std::move(names), name);
        if (!adds) gesture_ = moveLayers(editor(), *node, point);
    } else if (const Route* route = drawing.routeNear(point, kWireReach / std::min(scale(), 1.0))) {
        editor().selectWire(drawing.wireOf(*route));
    } else {
        gesture_ = selectByBand(editor(), point, adds);
    }
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    pressed_ = pointer_ = event->position();
    isDragging_ = false;
    gesture_.reset();
    isPanning_ = event->button() == Qt::MiddleButton || (spaceIsDown_ && event->button() == Qt::LeftButton);
    if (isPanning_) {
        setCursor(Qt::ClosedHandCursor);
        return;
    }
    pressAt(toDiagram(pointer_), event->modifiers());
    if (event->button() != Qt::LeftButton) gesture_.reset();
    update();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const QPointF point = toDiagram(event->position());
    const bool plain =
        event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier && !spaceIsDown_;
    mousePressEvent(event);
    if (!plain || wireFrom(point)) return;
    gesture_.reset();
    if (editor().drawing().nodeAt(point) != nullptr) {
        emit layerActivated();
    } else {
        emit layerWanted({}, point);
    }
}

void Canvas::follow(QPointF position, Qt::KeyboardModifiers modifiers) {
    pointer_ = position;
    modifiers_ = modifiers;
    gesture_->move(toDiagram(position), modifiers);
    update();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (isPanning_) {
        pan(event->position() - std::exchange(pointer_, event->position()));
    } else if (gesture_) {
        isDragging_ = isDragging_ || (event->position() - pressed_).manhattanLength() >= kLeastDrag;
        if (isDragging_) follow(event->position(), event->modifiers());
        if (isDragging_ && !edgeTimer_.isActive()) edgeTimer_.start();
    } else if (!spaceIsDown_) {
        setCursor(wireFrom(toDiagram(event->position())) ? Qt::CrossCursor : Qt::ArrowCursor);
    }
}

void Canvas::scrollAtEdge() {
    const auto beyond = [](double position, double length) {
        return std::clamp(std::clamp(position, 4.0, length - 4) - position, -40.0, 40.0) / 2;
    };
    const QPointF by(beyond(pointer_.x(), width()), beyond(pointer_.y(), height()));
    if (!gesture_) edgeTimer_.stop();
    if (!gesture_ || by.isNull()) return;
    pan(by);
    follow(pointer_, modifiers_);
}

void Canvas::finishGesture() {
    edgeTimer_.stop();
    // Taken out first, as its edit ends any gesture that is going on.
    if (const std::unique_ptr<Gesture> ended = std::move(gesture_)) ended->finish();
    update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
    if (std::exchange(isPanning_, false)) setCursor(spaceIsDown_ ? Qt::OpenHandCursor : Qt::ArrowCursor);
    finishGesture();
}

void Canvas::carry(const Fragment& fragment, QPoint point) {
    if (!rect().contains(mapFromGlobal(point))) {
        gesture_.reset();
        update();
        return;
    }
    if (!gesture_) gesture_ = carryLayers(editor(), fragment);
    follow(mapFromGlobal(point), {});
}

void Canvas::drop(QPoint point) {
    if (!gesture_) return;
    follow(mapFromGlobal(point), {});
    finishGesture();
    setFocus();
}

void Canvas::step(QPoint direction, Qt::KeyboardModifiers modifiers) {
    const Drawing& drawing = editor().drawing();
    const DrawnLayer* from = drawing.find(editor().cursor());
    if (modifiers.testFlag(Qt::ControlModifier)) {
        editor().moveSelection(direction * kGrid);
    } else if (from == nullptr && !drawing.nodes.empty()) {
        editor().select({(direction.y() < 0 ? drawing.nodes.back() : drawing.nodes.front()).layer->name});
    } else if (const DrawnLayer* next = from != nullptr ? neighbourOf(*from, direction, drawing) : nullptr) {
        NameSet names = modifiers.testFlag(Qt::ShiftModifier) ? editor().selection() : NameSet();
        if (!names.insert(next->layer->name).second) names.erase(from->layer->name);  // A step back.
        editor().select(std::move(names), next->layer->name);
    }
    if (const DrawnLayer* node = editor().drawing().find(editor().cursor())) bringIntoView(node->box);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    if (const QPoint direction = directionOf(event->key()); !direction.isNull() && !gesture_) {
        step(direction, event->modifiers());
    } else if (event->key() == Qt::Key_Space) {
        spaceIsDown_ = true;
        if (!isPanning_) setCursor(Qt::OpenHandCursor);
    } else if (event->key() == Qt::Key_Escape) {
        if (!std::exchange(gesture_, nullptr)) editor().select({});
        update();
    } else {
        event->ignore();
    }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Space || event->isAutoRepeat()) return;
    spaceIsDown_ = false;
    unsetCursor();
}

void Canvas::focusOutEvent(QFocusEvent* /*event*/) { spaceIsDown_ = false; }

}  // namespace espalier::ui
