#include "core/project/edits/layers.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/project/edits/grouping.h"
#include "core/project/network/lowering.h"

namespace espalier {
namespace {

using Renaming = std::map<std::string, std::string>;

NameSet namesIn(const std::vector<Layer>& layers) {
    NameSet names;
    for (const Layer& layer : layers) names.insert(layer.name);
    return names;
}

/// For one that leaves the company of the layer that it shared with.
void takeOver(Layer& heir, const Layer& owner) {
    heir.share.clear();
    for (const auto& link : owner.links) {
        if (!heir.settings.contains(link.first)) heir.links.insert(link);
    }
    for (const auto& setting : owner.settings) {
        if (!heir.links.contains(setting.first)) heir.settings.insert(setting);
    }
    heir.optimizer = owner.optimizer;
}

/// Wires the fragment's one beginning to an empty name, or else cuts all its wires from outside. Says which.
bool markBeginning(Fragment& fragment, bool wanted) {
    const NameSet own = namesIn(fragment.network);
    const auto isOutside = [&](const std::string& name) {
        return name != kTargetField && !own.contains(name);
    };
    const Definitions definitions(fragment.blocks);
    NameSet outside;
    std::vector<Layer*> unwired;
    for (Layer& layer : fragment.network) {
        std::ranges::copy_if(layer.from, std::inserter(outside, outside.end()), isOutside);
        if (layer.from.empty() && definitions.of(layer).mostInputs > 0) unwired.push_back(&layer);
    }
    const bool single = wanted && (outside.size() + unwired.size() == 1 ||
                                   (fragment.network.size() == 1 && !outside.empty()));
    for (Layer& layer : fragment.network) {
        const auto first = std::ranges::find_if(layer.from, isOutside);
        if (single && first != layer.from.end())
            std::ranges::replace(layer.from, std::string(*first), std::string());
        std::erase_if(layer.from,
                      [&](const std::string& name) { return isOutside(name) && !(single && name.empty()); });
    }
    if (single && !unwired.empty()) unwired.front()->from = {""};
    return single;
}

/// Gives the layers free names, and returns those.
Names renameFor(const Diagram& diagram, std::vector<Layer>& layers) {
    Namer namer(diagram);
    Renaming renamed;
    Names names;
    for (Layer& layer : layers) {
        const std::string stem = isLoss(layer) ? "loss" : layer.kind();
        names.push_back(layer.name.empty() ? namer.numbered(stem) : namer.uniqueName(layer.name));
        if (!layer.name.empty()) renamed[layer.name] = names.back();
        layer.name = names.back();
    }
    const auto follow = [&](std::string& name) {
        if (const auto found = renamed.find(name); found != renamed.end()) name = found->second;
    };
    for (Layer& layer : layers) {
        std::ranges::for_each(layer.from, follow);
        follow(layer.share);
    }
    return names;
}

void insertAfter(Diagram& diagram, const std::string& name, std::vector<Layer> layers) {
    const auto index = std::ranges::find(diagram.network, name, &Layer::name);
    diagram.network.insert(index == diagram.network.end() ? index : index + 1,
                           std::move_iterator(layers.begin()), std::move_iterator(layers.end()));
    if (diagram.network.size() > kMostLayers)
        throw Error("a network may have at most {}.", counted(kMostLayers, "layer"));
}

std::vector<Layer> layersNamed(const Diagram& diagram, const NameSet& names) {
    std::vector<Layer> layers;
    std::ranges::copy_if(diagram.network, std::back_inserter(layers),
                         [&](const Layer& layer) { return names.contains(layer.name); });
    return layers;
}

}  // namespace

Fragment fragmentOf(const std::string& type, SettingValues settings) {
    Fragment fragment;
    fragment.network.push_back({.type = type, .settings = std::move(settings)});
    return fragment;
}

Fragment fragmentOfBlock(const std::string& name, const Blocks& blocks) {
    Fragment fragment = fragmentOf(kBlockType);
    fragment.network.front().block = name;
    fragment.blocks = blocksUsedBy(fragment.network, blocks);
    return fragment;
}

Fragment copyOf(const Scope& scope, const NameSet& names) {
    Fragment fragment;
    fragment.network = layersNamed(scope.diagram, names);
    for (Layer& layer : fragment.network) {
        if (!layer.share.empty() && !names.contains(layer.share)) {
            const Layer* owner = scope.diagram.find(layer.share);
            takeOver(layer, owner != nullptr && owner->kind() == layer.kind() ? *owner : Layer());
        }
        for (const auto& [setting, leader] : std::exchange(layer.links, {}))
            setIfAllowed(layer, scope.definitionOf(layer), setting,
                         scope.project.blocks.at(scope.block).defaults.at(leader));
    }
    fragment.blocks = blocksUsedBy(fragment.network, scope.project.blocks);
    return fragment;
}

std::string lastOf(const std::vector<Layer>& layers) {
    NameSet unread;
    for (const Layer& layer : layers) {
        if (!isLoss(layer)) unread.insert(layer.name);
    }
    for (const Layer& layer : layers) {
        for (const std::string& source : layer.from) unread.erase(source);
    }
    return unread.size() == 1 ? *unread.begin() : std::string();
}

Names addLayers(const Scope& scope, Fragment fragment, const Joint& joint) {
    const bool wired = markBeginning(fragment, !joint.source.empty());
    if (wired) requireOutput(scope.layer(joint.source));
    importBlocks(scope.project, fragment);
    Names names = renameFor(scope.diagram, fragment.network);
    const std::string last = lastOf(fragment.network);
    if (wired && !joint.branch && !last.empty()) {
        if (joint.reader.empty()) {
            redirectReaders(scope.diagram, joint.source, last);
        } else {
            std::ranges::replace(scope.layer(joint.reader).from, joint.source, last);
        }
    }
    for (Layer& layer : fragment.network) std::ranges::replace(layer.from, std::string(), joint.source);
    insertAfter(scope.diagram, wired && !joint.branch && !last.empty() ? joint.source : "",
                std::move(fragment.network));
    checkNesting(scope.project.blocks);
    return names;
}

Names duplicateLayers(const Scope& scope, const NameSet& names) {
    std::vector<Layer> copies = layersNamed(scope.diagram, names);
    Names newNames = renameFor(scope.diagram, copies);
    insertAfter(scope.diagram, {}, std::move(copies));
    return newNames;
}

void removeLayers(const Scope& scope, const NameSet& names) {
    Diagram& diagram = scope.diagram;
    const Wiring wiring(diagram.network);
    Renaming successors;
    for (const std::string& name : names) successors[name];
    for (const int index : wiring.order) {
        const Layer& layer = diagram.network[index];
        if (!names.contains(layer.name) || layer.from.empty()) continue;
        const std::string& source = layer.from.front();
        successors[layer.name] = names.contains(source) ? successors[source] : source;
    }
    Renaming heirs;  // The first layer that shared parameters now owns them.
    for (Layer& layer : diagram.network) {
        if (names.contains(layer.name)) continue;
        for (std::string& source : layer.from) {
            // A branch that is removed whole leaves no second wire from where it began.
            if (names.contains(source))
                source = std::ranges::count(layer.from, successors[source]) > 0 ? "" : successors[source];
        }
        std::erase(layer.from, "");
        if (!names.contains(layer.share)) continue;
        const Layer& owner = diagram.network[wiring.indexOf(layer.share)];
        const auto [heir, isFirst] = heirs.try_emplace(layer.share, layer.name);
        layer.share = heir->second;
        if (isFirst) takeOver(layer, owner.kind() == layer.kind() ? owner : Layer());
    }
    if (names.contains(diagram.output)) diagram.output = successors[diagram.output];
    std::erase_if(diagram.network, [&](const Layer& layer) { return names.contains(layer.name); });
    for (const std::string& name : names) diagram.layout.erase(name);
}

void renameLayer(const Scope& scope, const std::string& name, const std::string& newName) {
    if (newName == name) return;
    checkLayerName(newName);
    Diagram& diagram = scope.diagram;
    if (diagram.find(newName) != nullptr)
        throw Error("another layer is named {}. Choose another name.", inQuotes(newName));
    const std::string oldName = std::exchange(scope.layer(name).name, newName);
    redirectReaders(diagram, oldName, newName);
    for (Layer& layer : diagram.network) {
        if (layer.share == oldName) layer.share = newName;
    }
    const std::string context = scope.block.empty() ? "network." : "blocks." + scope.block + ".network.";
    for (Varied& varied : scope.project.sweep.varied) {
        if (varied.key.starts_with(context + oldName + "."))
            varied.key.replace(context.size(), oldName.size(), newName);
    }
    if (auto position = diagram.layout.extract(oldName)) diagram.layout[newName] = position.mapped();
}

void matchLossesToTask(Project& project, const Task& task, const Task& before) {
    for (Layer& layer : project.network) {
        const bool isAnothers = layer.type != task.defaultLoss() &&
                                std::ranges::count(taskCatalogue(), layer.type, &Task::defaultLoss) > 0;
        // One score for two classes, or for a probability, is a choice of the user's.
        const bool isChosen = layer.type == multilabelTask().defaultLoss() && &before != &multilabelTask();
        if (!isAnothers || isChosen || layer.from.size() > 1) continue;
        layer.type = task.defaultLoss();
        layer.settings.clear();
        project.training.settings.erase("monitor");
    }
}

}  // namespace espalier
