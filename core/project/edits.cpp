#include "core/project/edits.h"

#include <algorithm>
#include <utility>

#include "core/layers/catalogue.h"
#include "core/layers/wording.h"
#include "core/project/wiring.h"

namespace espalier {
namespace {

std::string freeName(const Project& project, const std::string& type) {
    const std::string stem = layerDefinition(type).family == Family::Loss ? "loss" : type;
    const std::string joint = stem.back() >= '0' && stem.back() <= '9' ? "_" : "";
    const Wiring wiring(project.network);
    for (int number = 1;; ++number) {
        std::string name = fmt::format("{}{}{}", stem, joint, number);
        if (!wiring.places.contains(name)) return name;
    }
}

void redirectReaders(Project& project, const std::string& from, const std::string& to) {
    for (Layer& layer : project.network) std::ranges::replace(layer.from, from, to);
    if (project.output == from) project.output = to;
}

void requireOutput(const Layer& layer) {
    if (layerDefinition(layer.type).family == Family::Loss) {
        throw Error("{} is a loss, and so the end of the network. Choose a layer before it.",
                    inQuotes(layer.name));
    }
}

}  // namespace

Layer& layerNamed(Project& project, const std::string& name) {
    const auto found = std::ranges::find(project.network, name, &Layer::name);
    if (found == project.network.end()) throw Error("there is no layer named {}.", inQuotes(name));
    return *found;
}

std::string addLayer(Project& project, const std::string& type) {
    project.network.push_back({freeName(project, type), type});
    return project.network.back().name;
}

std::string insertLayerAfter(Project& project, const std::string& type, const std::string& source) {
    const LayerDefinition& definition = layerDefinition(type);
    if (definition.mostInputs == 0) return addLayer(project, type);
    const Layer& before = layerNamed(project, source);
    requireOutput(before);
    Layer layer{freeName(project, type), type, {source}};
    if (definition.family != Family::Loss) redirectReaders(project, source, layer.name);
    return project.network
        .insert(project.network.begin() + (&before - project.network.data()) + 1, std::move(layer))
        ->name;
}

void removeLayer(Project& project, const std::string& name) {
    const Layer removed = layerNamed(project, name);
    if (removed.from.size() == 1) redirectReaders(project, name, removed.from.front());
    std::erase_if(project.network, [&](const Layer& layer) { return layer.name == removed.name; });
    std::string heir;  // The first layer that shared the parameters now owns them.
    for (Layer& layer : project.network) {
        std::erase(layer.from, removed.name);
        if (layer.share != removed.name) continue;
        layer.share = heir;
        if (!heir.empty()) continue;
        layer.settings.insert(removed.settings.begin(), removed.settings.end());
        heir = layer.name;
    }
    if (project.output == removed.name) project.output.clear();
    project.layout.erase(removed.name);
}

void renameLayer(Project& project, const std::string& name, const std::string& newName) {
    if (newName == name) return;
    checkLayerName(newName);
    if (project.find(newName) != nullptr)
        throw Error("another layer is named {}. Choose another name.", inQuotes(newName));
    const std::string oldName = std::exchange(layerNamed(project, name).name, newName);
    redirectReaders(project, oldName, newName);
    for (Layer& layer : project.network) {
        if (layer.share == oldName) layer.share = newName;
    }
    if (auto place = project.layout.extract(oldName)) project.layout[newName] = place.mapped();
}

void connectLayers(Project& project, const std::string& source, const std::string& reader) {
    requireOutput(layerNamed(project, source));
    Layer& layer = layerNamed(project, reader);
    const LayerDefinition& definition = layerDefinition(layer.type);
    if (definition.mostInputs == 0)
        throw Error("{} reads no other layer. Drag from it instead.", inQuotes(reader));
    const Wiring wiring(project.network);
    if (wiring.upstreamOf({wiring.places.at(source)})[wiring.places.at(reader)]) {
        throw Error("that wire would make a cycle: {} already leads to {}.", inQuotes(reader),
                    inQuotes(source));
    }
    if (std::ranges::find(layer.from, source) != layer.from.end()) return;
    // What a loss compares with is usually the target. It is an earlier layer only as in an autoencoder.
    const auto first = layer.from.empty() ? wiring.places.end() : wiring.places.find(layer.from.front());
    const bool earlier =
        first != wiring.places.end() && wiring.upstreamOf({first->second})[wiring.places.at(source)];
    const int places = definition.family == Family::Loss && !earlier ? 1 : definition.mostInputs;
    if (std::ssize(layer.from) < places) {
        layer.from.push_back(source);
    } else {
        layer.from[places - 1] = source;
    }
}

void disconnectLayers(Project& project, const std::string& source, const std::string& reader) {
    std::erase(layerNamed(project, reader).from, source);
}

void matchLossesToTask(Project& project, bool classification) {
    const std::array<std::string, 2> usual{"mean_squared_error", "softmax_cross_entropy"};
    for (Layer& layer : project.network) {
        if (layer.type != usual[classification ? 0 : 1] || layer.from.size() > 1) continue;
        layer.type = usual[classification ? 1 : 0];
        layer.settings.clear();
        project.training.settings.erase("monitor");
    }
}

}  // namespace espalier
