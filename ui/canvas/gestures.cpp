#include "ui/canvas/gestures.h"

#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kDropReach = 18;

class Band : public Gesture {
public:
    Band(Editor& editor, QPointF start, bool adds)
        : editor_(editor),
          area_(start, start),
          kept_(adds ? editor.selection() : NameSet()),
          caught_(kept_) {}

    void move(QPointF point, Qt::KeyboardModifiers /*modifiers*/) override {
        area_.setBottomRight(point);
        caught_ = kept_;
        for (const DrawnLayer& node : editor_.drawing().nodes) {
            if (node.box.intersects(area_.normalized())) caught_.insert(node.layer->name);
        }
    }
    void finish() override { editor_.select(caught_); }
    void emphasise(Emphasis& emphasis) const override { emphasis = {caught_}; }
    void paint(QPainter& painter) const override {
        QColor wash = theme::colours().accent;
        painter.setPen(QPen(wash, 0));
        wash.setAlpha(30);
        painter.setBrush(wash);
        painter.drawRect(area_.normalized());
    }

private:
    Editor& editor_;
    QRectF area_;
    NameSet kept_, caught_;
};

class MoveGesture : public Gesture {
public:
    MoveGesture(Editor& editor, const DrawnLayer& grabbed, QPointF start)
        : editor_(editor), grabbed_(grabbed), start_(start) {
        const Wiring& wiring = editor.drawing().wiring;
        isLoose_ = editor.only() != nullptr && grabbed.hasInput() && grabbed.hasOutput() &&
                   grabbed.layer->from.empty() && wiring.readers[wiring.indexOf(grabbed.layer->name)].empty();
    }

    void move(QPointF point, Qt::KeyboardModifiers modifiers) override {
        const Drawing& drawing = editor_.drawing();
        const QPointF corner = grabbed_.box.topLeft() + point - start_;
        by_ = (modifiers.testFlag(Qt::AltModifier) ? QPointF(corner.toPoint())
                                                   : snapped(corner, drawing, editor_.selection())) -
              grabbed_.box.topLeft();
        Positions positions = drawing.positions();
        for (const std::string& name : editor_.selection()) {
            Position& position = positions[drawing.wiring.indexOf(name)];
            position = {position.x + by_.x(), position.y + by_.y()};
        }
        if (!preview_) preview_ = drawing;
        preview_->moveTo(positions);
        const Route* route = isLoose_ ? drawing.routeNear(point, kDropReach) : nullptr;
        wire_ = route != nullptr ? std::optional(drawing.wireOf(*route)) : std::nullopt;
    }

    void finish() override {
        const std::string name = grabbed_.layer->name;
        if (!preview_) editor_.select({name});
        if (!wire_) {
            editor_.moveSelection(by_);
            return;
        }
        editor_.edit(QObject::tr("insert %1").arg(text(name)), [&](const Scope& scope) {
            splice(scope, name, *wire_);
            scope.diagram.layout.erase(name);
        });
    }

    const Drawing* preview() const override { return preview_ ? &*preview_ : nullptr; }
    void emphasise(Emphasis& emphasis) const override { emphasis.wire = wire_; }

private:
    Editor& editor_;
    DrawnLayer grabbed_;
    QPointF start_, by_;
    bool isLoose_;
    std::optional<Drawing> preview_;
    std::optional<Wire> wire_;
};

class Carry : public Gesture {
public:
    Carry(Editor& editor, Fragment fragment)
        : editor_(editor),
          fragment_(std::move(fragment)),
          shown_(fragment_.network.front()),
          definitions_(fragment_.blocks),
          ghost_{&shown_, &definitions_.of(shown_)} {
        shown_.name = shown_.kind();
        ghost_.flow = editor.flow();
    }

    void move(QPointF point, Qt::KeyboardModifiers /*modifiers*/) override {
        const Drawing& drawing = editor_.drawing();
        const DrawnLayer* node = drawing.nodeAt(point);
        const Route* route = node == nullptr ? drawing.routeNear(point, kDropReach) : nullptr;
        joint_ = {};
        if (ghost_.hasInput() && node != nullptr && node->hasOutput()) joint_ = {node->layer->name};
        if (ghost_.hasInput() && route != nullptr)
            joint_ = {drawing.wireOf(*route).source, drawing.wireOf(*route).reader};
        const QSizeF size = nodeSizeIn(drawing.flow);
        // It steps aside from what it would be wired to, so that that can be seen.
        ghost_.box = {joint_.source.empty()
                          ? snapped(point - QPointF(size.width(), size.height()) / 2, drawing)
                          : point + QPointF(14, 10),
                      size};
    }

    void finish() override {
        editor_.add(
            QObject::tr("add %1").arg(text(shown_.name)), fragment_, joint_,
            joint_.source.empty() ? std::optional<Position>({ghost_.box.x(), ghost_.box.y()}) : std::nullopt);
    }

    void emphasise(Emphasis& emphasis) const override {
        emphasis = joint_.reader.empty() ? Emphasis{{joint_.source}}
                                         : Emphasis{{}, Wire{joint_.source, joint_.reader}};
    }

    void paint(QPainter& painter) const override {
        painter.setOpacity(0.85);
        DiagramPainter(painter, theme::colours()).paintNode(ghost_, false);
        painter.setOpacity(1);
    }

private:
    Editor& editor_;
    Fragment fragment_;
    Layer shown_;
    Definitions definitions_;
    DrawnLayer ghost_;
    Joint joint_;
};

class Wiredrawing : public Gesture {
public:
    Wiredrawing(Editor& editor, Wire wire, std::optional<Wire> lifted, std::function<void(QPointF)> onNowhere)
        : editor_(editor),
          wire_(std::move(wire)),
          lifted_(std::move(lifted)),
          onNowhere_(std::move(onNowhere)),
          forwards_(wire_.reader.empty()) {}

    void move(QPointF point, Qt::KeyboardModifiers /*modifiers*/) override {
        const Drawing& drawing = editor_.drawing();
        if (lifted_ && !preview_) {
            preview_ = drawing;
            std::erase_if(preview_->routes,
                          [&](const Route& route) { return drawing.wireOf(route) == *lifted_; });
        }
        pointer_ = point;
        const DrawnLayer* node = drawing.nodeAt(point);
        if (node == nullptr)
            node = drawing.nodeAt(point + downstream(drawing.flow) *
                                              (forwards_ ? kNodeHeight / 4 : -kNodeHeight / 4));
        const std::string name = node != nullptr ? node->layer->name : "";
        if (std::exchange(looseEnd(), name) == name) return;
        objection_ = name.empty() || wire_.source == wire_.reader
                         ? QString()
                         : editor_.objectionTo([this](const Scope& scope) { change(scope); });
    }

    void finish() override {
        if (!pointer_ || wire_.source == wire_.reader || wire_ == lifted_) return;
        if (looseEnd().empty() && !lifted_) {
            if (forwards_) onNowhere_(*pointer_);
            return;
        }
        editor_.edit(looseEnd().empty()
                         ? QObject::tr("remove a wire")
                         : QObject::tr("wire %1 to %2").arg(text(wire_.source), text(wire_.reader)),
                     [this](const Scope& scope) { change(scope); });
    }

    const Drawing* preview() const override { return preview_ ? &*preview_ : nullptr; }
    QString objection() const override { return objection_; }
    void emphasise(Emphasis& emphasis) const override {
        emphasis = {{objection_.isEmpty() ? (forwards_ ? wire_.reader : wire_.source) : ""}};
    }

    void paint(QPainter& painter) const override {
        if (!pointer_) return;
        const DrawnLayer& fixed = *editor_.drawing().find(forwards_ ? wire_.source : wire_.reader);
        const QPointF start = forwards_ ? fixed.outputPort() : *pointer_,
                      end = forwards_ ? *pointer_ : fixed.inputPort();
        const QPointF pull = downstream(fixed.flow) * std::clamp(QLineF(start, end).length() / 3, 8.0, 80.0);
        QPainterPath way(start);
        way.cubicTo(start + pull, end - pull, end);
        painter.strokePath(way, QPen(objection_.isEmpty() ? theme::colours().accent : theme::colours().error,
                                     2.4, Qt::SolidLine, Qt::RoundCap));
    }

private:
    std::string& looseEnd() { return forwards_ ? wire_.reader : wire_.source; }

    void change(const Scope& scope) const {
        if (lifted_) {
            pinPositions(scope.diagram);
            disconnect(scope, *lifted_);
        }
        if (!wire_.reader.empty()) connect(scope, wire_);
    }

    Editor& editor_;
    Wire wire_;
    std::optional<Wire> lifted_;
    std::function<void(QPointF)> onNowhere_;
    bool forwards_;
    std::optional<QPointF> pointer_;
    std::optional<Drawing> preview_;
    QString objection_;
};

}  // namespace

QPointF snapped(QPointF corner, const Drawing& drawing, const NameSet& ignored) {
    QPointF result = QPointF((corner / kGrid).toPoint()) * kGrid;
    QPointF reach(kGrid * 1.25, kGrid * 0.75);
    for (const DrawnLayer& node : drawing.nodes) {
        const QPointF apart(std::abs(node.box.x() - corner.x()), std::abs(node.box.y() - corner.y()));
        if ((apart.x() >= reach.x() && apart.y() >= reach.y()) || ignored.contains(node.layer->name))
            continue;
        if (apart.x() < reach.x()) result.rx() = node.box.x();
        if (apart.y() < reach.y()) result.ry() = node.box.y();
        reach = {std::min(reach.x(), apart.x()), std::min(reach.y(), apart.y())};
    }
    return result;
}

std::unique_ptr<Gesture> selectByBand(Editor& editor, QPointF start, bool adds) {
    return std::make_unique<Band>(editor, start, adds);
}

std::unique_ptr<Gesture> moveLayers(Editor& editor, const DrawnLayer& grabbed, QPointF start) {
    return std::make_unique<MoveGesture>(editor, grabbed, start);
}

std::unique_ptr<Gesture> carryLayers(Editor& editor, Fragment fragment) {
    return std::make_unique<Carry>(editor, std::move(fragment));
}

std::unique_ptr<Gesture> drawWire(Editor& editor, Wire wire, std::optional<Wire> lifted,
                                  std::function<void(QPointF)> onNowhere) {
    return std::make_unique<Wiredrawing>(editor, std::move(wire), std::move(lifted), std::move(onNowhere));
}

}  // namespace espalier::ui
