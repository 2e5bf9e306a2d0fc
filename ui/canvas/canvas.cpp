#include "ui/canvas/canvas.h"

#include <QMimeData>
#include <QMouseEvent>
#include <QTimer>

#include "core/project/edits.h"
#include "ui/canvas/arrangement.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr double kPortReach = 9;

/// The node shows whose fault it is, so the message's opening `type "name": ` is left out.
QString faultText(const Problem& problem, const Layer& layer) {
    const size_t start =
        problem.message.find("\": ", layer.type.size() + std::min<size_t>(layer.name.size(), 70));
    return sentence(text(start == std::string::npos ? problem.message : problem.message.substr(start + 3)));
}

}  // namespace

Canvas::Canvas(Document& document) : document_(document) {
    setAccessibleName(tr("Network canvas"));
    scene_.setItemIndexMethod(QGraphicsScene::NoIndex);
    setScene(&scene_);
    setRenderHint(QPainter::Antialiasing);
    setDragMode(ScrollHandDrag);
    setTransformationAnchor(AnchorUnderMouse);
    setResizeAnchor(AnchorViewCenter);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAcceptDrops(true);
    connect(&scene_, &QGraphicsScene::selectionChanged, this, &Canvas::selectionChanged);
    connect(&document, &Document::changed, this, &Canvas::synchronise);
    connect(&document, &Document::opened, this, [this] {
        scene_.clearSelection();
        fit();
    });
}

Canvas::~Canvas() { scene_.disconnect(this); }

NodeItem* Canvas::node(const std::string& name) const {
    const auto found = nodes_.find(name);
    return found == nodes_.end() ? nullptr : found->second;
}

std::string Canvas::selectedLayer() const {
    const QList<QGraphicsItem*> selected = scene_.selectedItems();
    const auto* only = selected.size() == 1 ? qgraphicsitem_cast<NodeItem*>(selected.front()) : nullptr;
    return only != nullptr ? only->name() : std::string();
}

void Canvas::selectLayer(const std::string& name) {
    NodeItem* item = node(name);
    if (item == nullptr || selectedLayer() == name) return;
    scene_.clearSelection();
    item->setSelected(true);
    ensureVisible(item);
}

void Canvas::synchronise() {
    const Project& project = document_.project();
    const LoweredNetwork* network = document_.network();
    drawnWire_.reset();
    qDeleteAll(std::exchange(wires_, {}));
    std::vector<QString> faults(project.network.size());
    for (const Problem& problem : network != nullptr ? network->problems : std::vector<Problem>()) {
        if (problem.severity != Problem::Severity::Error || problem.layer == kNoLayer) continue;
        faults[problem.layer] = faultText(problem, project.network[problem.layer]);
    }

    const std::map<std::string, Position> places = placesOf(project);
    std::map<std::string, NodeItem*> stale = std::exchange(nodes_, {});
    for (size_t place = 0; place < project.network.size(); ++place) {
        const Layer& layer = project.network[place];
        NodeItem*& item = nodes_[layer.name] = std::exchange(stale[layer.name], nullptr);
        if (item == nullptr) {
            item = new NodeItem(layer.name);
            scene_.addItem(item);
        }
        item->display(layer, network != nullptr ? &network->layers[place] : nullptr, faults[place]);
        item->setPos(places.at(layer.name).x, places.at(layer.name).y);
    }
    for (const auto& [name, item] : stale) delete item;
    for (const Layer& layer : project.network) {
        for (const std::string& source : layer.from) {
            if (node(source) == nullptr) continue;
            wires_.push_back(new WireItem(node(source), node(layer.name)));
            wires_.back()->follow();
            scene_.addItem(wires_.back());
        }
    }
    // It only grows, so that an edit never shifts the view.
    constexpr double kRoom = 3000;
    setSceneRect(sceneRect() | scene_.itemsBoundingRect().adjusted(-kRoom, -kRoom, kRoom, kRoom));
}

void Canvas::edit(const QString& description, const std::function<void(Project&)>& change) {
    try {
        document_.edit(description, change);
    } catch (const Error& error) {
        emit refused(sentence(text(error.what())));
    }
}

void Canvas::addLayer(const std::string& type) {
    const std::string source = selectedLayer();
    if (source.empty()) {
        const QRectF used = scene_.itemsBoundingRect();
        addLayerAt(type, {used.right() + kNodeWidth / 2 + 30, mapToScene(viewport()->rect().center()).y()});
        return;
    }
    std::string name;
    edit(tr("add %1").arg(text(type)), [&](Project& project) {
        name = insertLayerAfter(project, type, source);
        placeUnder(project, name, source);
    });
    selectLayer(name);
}

void Canvas::addLayerAt(const std::string& type, QPointF centre) {
    std::string name;
    edit(tr("add %1").arg(text(type)), [&](Project& project) {
        pinPlaces(project);
        name = espalier::addLayer(project, type);
        project.layout[name] = {std::round(centre.x() - kNodeWidth / 2),
                                std::round(centre.y() - kNodeHeight / 2)};
    });
    selectLayer(name);
}

void Canvas::deleteSelection() {
    edit(tr("delete"), [&](Project& project) {
        for (const WireItem* wire : wires_) {
            if (!wire->isSelected()) continue;
            pinPlaces(project);
            disconnectLayers(project, wire->source()->name(), wire->reader()->name());
        }
        for (const auto& [name, item] : nodes_) {
            if (item->isSelected()) removeLayer(project, name);
        }
    });
}

NodeItem* Canvas::outputPortAt(QPoint position) const {
    for (const auto& [name, item] : nodes_) {
        if (item->hasOutput() && QLineF(item->outputPort(), mapToScene(position)).length() <= kPortReach)
            return item;
    }
    return nullptr;
}

void Canvas::finishWire(QPoint position) {
    const std::string source = drawnWire_->source()->name();
    drawnWire_.reset();
    const QPointF point = mapToScene(position);
    const auto reader = std::ranges::find_if(nodes_, [&](const auto& entry) {
        return entry.second->shape().contains(entry.second->mapFromScene(point)) ||
               QLineF(entry.second->inputPort(), point).length() <= kPortReach;
    });
    if (reader == nodes_.end() || reader->first == source) return;
    edit(tr("wire %1 to %2").arg(text(source), text(reader->first)), [&](Project& project) {
        pinPlaces(project);
        connectLayers(project, source, reader->first);
    });
}

void Canvas::storeMoves() {
    std::map<std::string, Position> places = placesOf(document_.project());
    bool moved = false;
    for (const auto& [name, item] : nodes_) {
        if (item->pos() == QPointF(places[name].x, places[name].y)) continue;
        places[name] = {std::round(item->x()), std::round(item->y())};
        moved = true;
    }
    if (moved) edit(tr("move"), [&](Project& project) { project.layout = places; });
}

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (NodeItem* source = outputPortAt(event->pos());
        source != nullptr && event->button() == Qt::LeftButton) {
        drawnWire_ = std::make_unique<WireItem>(source, nullptr);
        scene_.addItem(drawnWire_.get());
        return;
    }
    setDragMode(event->modifiers().testFlag(Qt::ShiftModifier) ? RubberBandDrag : ScrollHandDrag);
    QGraphicsView::mousePressEvent(event);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (drawnWire_) {
        drawnWire_->routeTo(mapToScene(event->pos()));
        return;
    }
    QGraphicsView::mouseMoveEvent(event);
    if (scene_.mouseGrabberItem() != nullptr) {
        for (WireItem* wire : wires_) wire->follow();
    } else if (event->buttons() == Qt::NoButton) {
        viewport()->setCursor(outputPortAt(event->pos()) != nullptr ? Qt::CrossCursor : Qt::ArrowCursor);
    }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (drawnWire_) {
        finishWire(event->pos());
        return;
    }
    QGraphicsView::mouseReleaseEvent(event);
    storeMoves();
}

void Canvas::zoom(double factor) {
    const double now = transform().m11();
    const double step = std::clamp(now * factor, 0.1, 3.0) / now;
    scale(step, step);
}

void Canvas::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoom(std::pow(1.0015, event->angleDelta().y()));
    } else {
        QGraphicsView::wheelEvent(event);
    }
}

void Canvas::selectNeighbour(int step) {
    const std::vector<Layer>& network = document_.project().network;
    if (network.empty()) return;
    const auto current = std::ranges::find(network, selectedLayer(), &Layer::name);
    const auto place = current == network.end() ? 0 : current - network.begin() + step;
    selectLayer(network[std::clamp<int64_t>(place, 0, std::ssize(network) - 1)].name);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Delete:
    case Qt::Key_Backspace:
        deleteSelection();
        break;
    case Qt::Key_Up:
    case Qt::Key_Down:
        selectNeighbour(event->key() == Qt::Key_Up ? -1 : 1);
        break;
    case Qt::Key_Escape:
        drawnWire_.reset();
        scene_.clearSelection();
        break;
    case Qt::Key_F:
        fit();
        break;
    default:
        QGraphicsView::keyPressEvent(event);
    }
}

void Canvas::dragEnterEvent(QDragEnterEvent* event) { dragMoveEvent(event); }

void Canvas::dragMoveEvent(QDragMoveEvent* event) {
    event->setAccepted(event->mimeData()->hasFormat(kLayerMimeType));
}

void Canvas::dropEvent(QDropEvent* event) {
    addLayerAt(event->mimeData()->data(kLayerMimeType).toStdString(),
               mapToScene(event->position().toPoint()));
    event->acceptProposedAction();
    setFocus();
}

void Canvas::fit() {
    needsFit_ = !isVisible();  // A hidden view does not know its size yet.
    const QRectF used = scene_.itemsBoundingRect().adjusted(-20, -10, 20, 10);
    const QSizeF room = viewport()->size();
    constexpr double kSmallestReadable = 0.7;
    const double scale = std::clamp(std::min(room.width() / used.width(), room.height() / used.height()),
                                    kSmallestReadable, 1.0);
    setTransform(QTransform::fromScale(scale, scale));
    centerOn(used.center().x(), std::min(used.center().y(), used.top() + room.height() / scale / 2));
}

void Canvas::showEvent(QShowEvent* event) {
    QGraphicsView::showEvent(event);
    if (needsFit_) QTimer::singleShot(0, this, &Canvas::fit);
}

void Canvas::drawBackground(QPainter* painter, const QRectF& area) {
    painter->fillRect(area, theme::kWindow);
    constexpr int kGrid = 24;
    if (transform().m11() < 0.5) return;
    QPolygonF dots;
    for (int column = qFloor(area.left() / kGrid); column * kGrid <= area.right() + 1; ++column) {
        for (int row = qFloor(area.top() / kGrid); row * kGrid <= area.bottom() + 1; ++row) {
            dots << QPointF(column * kGrid, row * kGrid);
        }
    }
    painter->setPen(QPen(theme::kBorder.darker(108), 1.6, Qt::SolidLine, Qt::RoundCap));
    painter->drawPoints(dots);
}

}  // namespace espalier::ui
