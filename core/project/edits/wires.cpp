#include "core/project/edits/wires.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/project/network/wiring.h"

namespace espalier {

void requireOutput(const Layer& layer) {
    if (isLoss(layer))
        throw Error("{} is a loss, and so the end of the network. Choose a layer before it.",
                    inQuotes(layer.name));
}

void redirectReaders(Diagram& diagram, const std::string& from, const std::string& to) {
    for (Layer& layer : diagram.network) std::ranges::replace(layer.from, from, to);
    if (diagram.output == from) diagram.output = to;
}

void connect(const Scope& scope, const Wire& wire) {
    requireOutput(scope.layer(wire.source));
    Layer& layer = scope.layer(wire.reader);
    const int mostInputs = scope.definitionOf(layer).mostInputs;
    if (mostInputs == 0) throw Error("{} reads no other layer. Drag from it instead.", inQuotes(wire.reader));
    if (wire.source == wire.reader) throw Error("a layer cannot read itself.");
    const Wiring wiring(scope.diagram.network);
    const int source = wiring.indexOf(wire.source);
    if (wiring.upstreamOf({source})[wiring.indexOf(wire.reader)]) {
        throw Error("that wire would make a cycle: {} already leads to {}.", inQuotes(wire.reader),
                    inQuotes(wire.source));
    }
    if (std::ranges::count(layer.from, wire.source) > 0)
        throw Error("{} reads {} already.", inQuotes(wire.reader), inQuotes(wire.source));
    // What a loss compares with is usually the target. It is an earlier layer only as in an autoencoder.
    const int first = layer.from.empty() ? kNoLayer : wiring.indexOf(layer.from.front());
    const bool earlier = first != kNoLayer && wiring.upstreamOf({first})[source];
    const int indices = isLoss(layer) && !earlier ? 1 : mostInputs;
    if (std::ssize(layer.from) < indices) {
        layer.from.push_back(wire.source);
    } else {
        layer.from[indices - 1] = wire.source;
    }
}

void disconnect(const Scope& scope, const Wire& wire) {
    std::erase(scope.layer(wire.reader).from, wire.source);
}

void rotateInputs(const Scope& scope, const std::string& name) {
    Names& from = scope.layer(name).from;
    if (from.size() < 2) throw Error("{} has fewer than two inputs to swap.", inQuotes(name));
    std::ranges::rotate(from, from.begin() + 1);
}

void splice(const Scope& scope, const std::string& name, const Wire& wire) {
    requireOutput(scope.layer(name));
    connect(scope, {wire.source, name});
    std::ranges::replace(scope.layer(wire.reader).from, wire.source, name);
}

}  // namespace espalier
