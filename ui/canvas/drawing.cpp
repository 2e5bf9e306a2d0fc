#include "ui/canvas/drawing.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/project/network/expansion.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QString settingText(const Setting& setting, const Value& value) {
    const QString name = text(setting.name).replace('_', ' ');
    if (const auto* on = std::get_if<bool>(&value)) return *on ? name : "no " + name;
    const auto* number = std::get_if<double>(&value);
    return name + ' ' + (number != nullptr ? numberText(*number) : valueText(setting, value));
}

/// Worth showing even at its default: the size that comes first, and a filter's after it.
bool isMain(const Setting& setting, const LayerDefinition& definition, const Settings& settings) {
    const bool isEarly =
        &setting - definition.settings.data() < (definition.family == Family::Learned ? 2 : 1);
    const bool isFineTuning = setting.kind == Setting::Kind::Number && setting.stops.empty();
    return isEarly && !isFineTuning && setting.kind != Setting::Kind::Flag &&
           setting.kind != Setting::Kind::Text && setting.name != "initializer" &&
           settings.word(setting.name) != "none";
}

}  // namespace

QString DrawnLayer::shape() const {
    return lowered != nullptr && lowered->output ? shapeText(lowered->output.shape()) : QString();
}

QString DrawnLayer::summary() const {
    QStringList parts{text(layer->kind())};
    if (layer->bypass) return parts.front() + QObject::tr(" · bypassed");
    if (!layer->share.empty()) return parts.front() + QObject::tr(" · shares %1").arg(text(layer->share));
    const Settings settings(definition->settings, layer->settings);
    for (const Setting& setting : definition->settings) {
        if (const auto link = layer->links.find(setting.name); link != layer->links.end()) {
            parts << (link->second == setting.name ? QString() : text(setting.name) + ' ') + '$' +
                         text(link->second);
        } else if (setting.name != "repeat" && !(isFrozen && setting.name == "frozen") &&
                   (isMain(setting, *definition, settings) ||
                    settings[setting.name] != setting.defaultValue)) {
            parts << settingText(setting, settings[setting.name]);
        }
    }
    if (layer->optimizer) parts << text(layer->optimizer->type);
    return parts.join(" · ");
}

QString DrawnLayer::fault() const {
    if (problem == nullptr) return {};
    const std::string& message = problem->message;
    const size_t opening =
        message.starts_with(layer->type + " \"") ? message.find("\": ") : std::string::npos;
    return opening == std::string::npos ? text(message) : sentence(text(message.substr(opening + 3)));
}

Drawing::Drawing(const Diagram& diagram, const Definitions& definitions, Flow direction)
    : wiring(diagram.network), flow(direction) {
    nodes.reserve(diagram.network.size());
    for (const Layer& layer : diagram.network) {
        nodes.push_back({.layer = &layer,
                         .definition = &definitions.of(layer),
                         .owner = layer.share.empty() ? kNoLayer : wiring.indexOf(layer.share),
                         .isOutput = layer.name == diagram.output,
                         .flow = flow});
    }
    Positions positions = positionsOf(diagram, wiring);
    for (Position& position : positions) position = drawnPosition(position, flow);
    moveTo(positions);
}

void Drawing::annotate(const LoweredNetwork& network, const Names& path, int peakLayer) {
    const std::string prefix = path.empty() ? "" : firstRepeatOf(path) + ".0.";
    for (DrawnLayer& node : nodes) node.lowered = network.find(prefix + node.layer->name);
    const Integers trainable = network.trainableParameters();
    std::map<int, bool> learns;
    for (size_t layer = 0; layer < trainable.size(); ++layer) {
        const std::string& name = network.expanded[layer].name;
        if (network.layers[layer].parameters > 0 && name.starts_with(prefix))
            learns[wiring.indexOf(pathOf(name)[path.size()])] |= trainable[layer] > 0;
    }
    for (const auto& [index, doesLearn] : learns) {
        if (index != kNoLayer) nodes[index].isFrozen = !doesLearn;
    }
    const auto nodeHolding = [&](int layer) {
        const Names steps = layer == kNoLayer ? Names() : pathOf(network.expanded[layer].name);
        return steps.size() > path.size() && std::equal(path.begin(), path.end(), steps.begin())
                   ? wiring.indexOf(steps[path.size()])
                   : kNoLayer;
    };
    if (const int index = nodeHolding(peakLayer); index != kNoLayer) nodes[index].setsPeak = true;
    for (const Problem& problem : network.problems) {
        const int index = nodeHolding(problem.layer);
        if (index != kNoLayer &&
            (nodes[index].problem == nullptr || problem.severity < nodes[index].problem->severity))
            nodes[index].problem = &problem;
    }
}

void Drawing::moveTo(const Positions& positions, double width) {
    const QSizeF size = nodeSizeIn(flow);
    std::vector<QRectF> boxes(nodes.size());
    for (size_t index = 0; index < nodes.size(); ++index)
        boxes[index] = nodes[index].box = {positions[index].x, positions[index].y,
                                           width > 0 ? width : size.width(), size.height()};
    routes = routesBetween(std::move(boxes), wiring, flow);
}

Positions Drawing::positions() const {
    Positions all(nodes.size());
    std::ranges::transform(nodes, all.begin(),
                           [](const DrawnLayer& node) { return Position{node.box.x(), node.box.y()}; });
    return all;
}

const DrawnLayer* Drawing::find(const std::string& name) const {
    const int index = wiring.indexOf(name);
    return index == kNoLayer ? nullptr : &nodes[index];
}

const DrawnLayer* Drawing::nodeAt(QPointF point) const {
    const auto topmost = std::find_if(nodes.rbegin(), nodes.rend(),
                                      [&](const DrawnLayer& node) { return node.box.contains(point); });
    return topmost == nodes.rend() ? nullptr : &*topmost;
}

const Route* Drawing::routeNear(QPointF point, double reach) const {
    const Route* nearest = nullptr;
    const QRectF around(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach));
    for (const Route& route : routes) {
        if (!route.bounds().intersects(around) || route.distanceTo(point) >= reach) continue;
        reach = route.distanceTo(point);
        nearest = &route;
    }
    return nearest;
}

QRectF Drawing::bounds() const {
    QRectF all;
    for (const DrawnLayer& node : nodes) all |= node.box;
    for (const Route& route : routes) all |= route.bounds();
    return all;
}

}  // namespace espalier::ui
