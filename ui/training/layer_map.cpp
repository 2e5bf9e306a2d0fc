#include "ui/training/layer_map.h"

#include <QKeyEvent>

#include "core/project/network/expansion.h"
#include "ui/canvas/diagram_painter.h"

namespace espalier::ui {

LayerMap::LayerMap() {
    setAccessibleName(tr("Layers of the run"));
    setFocusPolicy(Qt::StrongFocus);
}

void LayerMap::display(const Project& project) {
    constexpr double kWidth = 216, kMargin = 16;
    const std::vector<Layer> expanded = expandBlocks(project).layers;
    const Wiring wiring(expanded);
    diagram_ = {};
    indices_.clear();
    selected_ = -1;
    std::map<std::string, std::string> standsFor;
    for (const int position : wiring.order) {
        Layer layer = expanded[position];
        for (std::string& source : layer.from)
            source = standsFor.contains(source) ? standsFor[source] : source;
        if (passesThrough(layer) && !layer.from.empty()) standsFor[layer.name] = layer.from.front();
        if (passesThrough(layer)) continue;
        diagram_.network.push_back(std::move(layer));
        indices_.push_back(position);
    }
    drawing_ = Drawing(diagram_, definitions_);
    Positions positions = drawing_.positions();
    for (Position& position : positions)
        position = {kMargin + position.x * (kWidth + 48) / kColumnPitch, kMargin / 2 + position.y};
    drawing_.moveTo(positions, kWidth);
    setFixedSize(
        positions.empty()
            ? QSize(0, 0)
            : QSizeF(drawing_.bounds().right() + kMargin, drawing_.bounds().bottom() + kMargin).toSize());
    update();
}

void LayerMap::colour(const std::map<int, Reading>& readings) {
    for (size_t node = 0; node < indices_.size(); ++node) {
        const auto found = readings.find(indices_[node]);
        const Reading reading = found == readings.end() ? Reading() : found->second;
        drawing_.nodes[node].heat = reading.heat;
        drawing_.nodes[node].reading = reading.words;
    }
    update();
}

void LayerMap::markFaulty(const std::string& layer) {
    for (DrawnLayer& node : drawing_.nodes) node.problem = node.layer->name == layer ? &fault_ : nullptr;
    select(layer);
}

void LayerMap::select(const std::string& layer) {
    const int node = drawing_.wiring.indexOf(layer);
    if (node == kNoLayer) return;
    selected_ = node;
    update();
    emit selectionChanged();
}

void LayerMap::paintEvent(QPaintEvent* event) {
    QPainter painter(this);
    DiagramPainter(painter, theme::colours())
        .paint(drawing_, event->rect(),
               {selected() != nullptr ? NameSet{selected()->layer->name} : NameSet()});
}

void LayerMap::mousePressEvent(QMouseEvent* event) {
    if (const DrawnLayer* node = drawing_.nodeAt(event->position())) select(node->layer->name);
}

void LayerMap::keyPressEvent(QKeyEvent* event) {
    if (indices_.empty() || (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down))
        return event->ignore();
    const int next = std::clamp(selected_ + (event->key() == Qt::Key_Up ? -1 : 1), 0,
                                static_cast<int>(indices_.size()) - 1);
    select(diagram_.network[next].name);
}

}  // namespace espalier::ui
