#include "core/project/edits/grouping.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/project/edits/layers.h"
#include "core/project/network/wiring.h"

namespace espalier {
namespace {

void requireFreeBlockName(const Project& project, const std::string& name) {
    checkLayerName(name);
    if (project.blocks.contains(name))
        throw Error("another block is named {}. Choose another name.", inQuotes(name));
}

/// The one layer of the group that others read.
std::string resultOf(const Diagram& diagram, const NameSet& group, const std::vector<Layer>& layers) {
    NameSet read;
    if (group.contains(diagram.output)) read.insert(diagram.output);
    for (const Layer& layer : diagram.network) {
        if (!layer.share.empty() && group.contains(layer.name) != group.contains(layer.share)) {
            throw Error("{} shares parameters with {}. Select both or neither.", inQuotes(layer.name),
                        inQuotes(layer.share));
        }
        for (const std::string& source : layer.from) {
            if (!group.contains(layer.name) && group.contains(source)) read.insert(source);
        }
    }
    if (read.size() > 1) {
        throw Error("a block has one output, but other layers read {}. Select those readers too.",
                    listed({read.begin(), read.end()}));
    }
    std::string result = read.empty() ? lastOf(layers) : *read.begin();
    if (result.empty()) throw Error("a block has one output, but these layers end in several places.");
    return result;
}

/// Gives the block an input for each layer that it reads from outside, and returns those layers.
Names addInputs(Block& block, const NameSet& group, const Definitions& definitions) {
    Namer namer(block);
    Names sources;
    std::vector<Layer> inputs;
    for (Layer& layer : block.network) {
        if (layer.from.empty() && definitions.of(layer).mostInputs > 0) layer.from = {""};
        for (std::string& source : layer.from) {
            if (group.contains(source)) continue;
            const auto index = std::ranges::find(sources, source) - sources.begin();
            if (index == std::ssize(sources)) {
                sources.push_back(source);
                inputs.push_back({namer.uniqueName("in"), "input"});
            }
            source = inputs[index].name;
        }
    }
    block.network.insert(block.network.begin(), inputs.begin(), inputs.end());
    std::erase(sources, "");
    return sources;
}

void exposeWidth(Block& block, const Definitions& definitions) {
    std::map<std::string, std::vector<std::pair<Layer*, Value>>> widths;
    for (Layer& layer : block.network) {
        const LayerDefinition& definition = definitions.of(layer);
        if (definition.family != Family::Learned || !layer.share.empty()) continue;
        const std::string& setting = definition.settings.front().name;
        if (!layer.links.contains(setting))
            widths[setting].emplace_back(&layer, Settings(definition.settings, layer.settings)[setting]);
    }
    for (const auto& [setting, values] : widths) {
        const Value& first = values.front().second;
        if (std::ranges::count(std::views::values(values), first) < std::ssize(values) ||
            !block.defaults.try_emplace(setting, first).second)
            continue;
        for (const auto& [layer, value] : values) {
            layer->settings.erase(setting);
            layer->links[setting] = setting;
        }
    }
}

/// A layer of the block as it stands among the neighbours of the block's use.
void takeOutOfBlock(Layer& layer, const Layer& use, const Settings& handed,
                    const LayerDefinition& definition) {
    for (const auto& [setting, leader] : std::exchange(layer.links, {})) {
        if (const auto outer = use.links.find(leader); outer != use.links.end()) {
            layer.links[setting] = outer->second;
        } else {
            setIfAllowed(layer, definition, setting, handed[leader]);
        }
    }
    layer.bypass = layer.bypass || (use.bypass && definition.mostInputs > 0);
    if (!definition.hasParameters) return;
    if (!layer.optimizer) layer.optimizer = use.optimizer;
    if (handed.flag("frozen") && !layer.links.contains("frozen")) layer.settings["frozen"] = true;
    if (handed.number("rate_factor") != 1 && !layer.links.contains("rate_factor")) {
        setIfAllowed(layer, definition, "rate_factor",
                     handed.number("rate_factor") *
                         Settings(definition.settings, layer.settings).number("rate_factor"));
    }
}

bool looksAlike(Block one, Block other) {
    one.layout = other.layout = {};
    return one == other;
}

void renameUses(Fragment& fragment, const std::string& name, const std::string& newName) {
    auto entry = fragment.blocks.extract(name);
    entry.key() = newName;
    fragment.blocks.insert(std::move(entry));
    forEachLayer(fragment, [&](Layer& layer) {
        if (layer.block == name) layer.block = newName;
    });
}

/// Says whether anything was dropped.
bool dropLostSettings(Project& project) {
    size_t dropped = 0;
    for (auto& [name, block] : project.blocks) {
        NameSet followed;
        for (const Layer& layer : block.network) {
            for (const auto& [setting, leader] : layer.links) followed.insert(leader);
        }
        dropped +=
            std::erase_if(block.defaults, [&](const auto& own) { return !followed.contains(own.first); });
    }
    const Definitions definitions(project.blocks);
    forEachLayer(project, [&](Layer& use) {
        if (!use.isBlock()) return;
        const LayerDefinition& definition = definitions.of(use);
        const auto isLost = [&](const auto& entry) {
            return findSetting(definition.settings, entry.first) == nullptr;
        };
        dropped += std::erase_if(use.settings, isLost) + std::erase_if(use.links, isLost);
        for (const auto& [setting, value] : std::exchange(use.settings, {}))
            setIfAllowed(use, definition, setting, value);
        if (!definition.hasParameters) use.optimizer.reset();
        if (definition.mostInputs == 0) use.bypass = false;
    });
    return dropped > 0;
}

}  // namespace

void setIfAllowed(Layer& layer, const LayerDefinition& definition, const std::string& setting,
                  const Value& value) {
    try {
        Value allowed = findSetting(definition.settings, setting)->checked(value);
        layer.settings[setting] = std::move(allowed);
    } catch (const Error&) {
        layer.settings.erase(setting);
    }
}

std::string groupLayers(const Scope& scope, NameSet names, const std::string& blockName) {
    requireFreeBlockName(scope.project, blockName);
    Diagram& diagram = scope.diagram;
    Block block;
    for (const Layer& layer : diagram.network) {
        if (layer.type == "input" || isLoss(layer)) names.erase(layer.name);
        if (names.contains(layer.name)) block.network.push_back(layer);
    }
    if (block.network.empty())
        throw Error("select the layers to group first. Inputs and losses stay outside.");
    block.output = resultOf(diagram, names, block.network);
    const Definitions definitions(scope.project.blocks);
    Layer use{.type = kBlockType, .from = addInputs(block, names, definitions), .block = blockName};
    for (const Layer& layer : block.network) {
        for (const auto& [setting, leader] : layer.links) {
            block.defaults[leader] = scope.project.blocks.at(scope.block).defaults.at(leader);
            use.links[leader] = leader;
        }
    }
    exposeWidth(block, definitions);

    const auto isGrouped = [&](const Layer& layer) { return names.contains(layer.name); };
    const auto first = std::ranges::find_if(diagram.network, isGrouped);
    const auto index = first - diagram.network.begin();
    const auto position = diagram.layout.extract(first->name);
    std::erase_if(diagram.network, isGrouped);
    for (const std::string& name : names) diagram.layout.erase(name);
    use.name = Namer(diagram).uniqueName(blockName);
    if (position) diagram.layout[use.name] = position.mapped();
    redirectReaders(diagram, block.output, use.name);
    diagram.network.insert(diagram.network.begin() + index, use);
    if (const Wiring wiring(diagram.network); wiring.upstreamOf(wiring.sources[index])[index])
        throw Error("a wire leaves these layers and comes back to them. Select the layers on it too.");
    scope.project.blocks[blockName] = std::move(block);
    checkNesting(scope.project.blocks);
    return use.name;
}

Names ungroup(const Scope& scope, const std::string& name) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the original is erased below.
    const Layer use = scope.layer(name);
    if (!use.isBlock()) throw Error("{} is not a block.", inQuotes(name));
    Diagram& diagram = scope.diagram;
    if (!use.share.empty() || std::ranges::count(diagram.network, name, &Layer::share) > 0)
        throw Error("{} shares its parameters. Give each use its own first.", inQuotes(name));
    const Definitions definitions(scope.project.blocks);
    const Block& block = scope.project.blocks.at(use.block);
    const Settings handed(definitions.of(use).settings, use.settings);
    if (diagram.network.size() + block.network.size() * handed.integer("repeat") > kMostLayers)
        throw Error("a network may have at most {}.", counted(kMostLayers, "layer"));

    Namer namer(diagram);
    Names inputs = use.from, added;
    inputs.resize(std::max(1, definitions.of(use).mostInputs));
    std::vector<Layer> layers;
    for (int64_t repeat = 0; repeat < handed.integer("repeat"); ++repeat) {
        std::map<std::string, std::string> renamed{{std::string(kTargetField), std::string(kTargetField)}};
        auto input = inputs.begin();
        for (const Layer& layer : block.network)
            renamed[layer.name] = layer.type == "input" ? *input++ : namer.uniqueName(layer.name);
        for (Layer layer : block.network) {
            if (layer.type == "input") continue;
            added.push_back(layer.name = renamed[layer.name]);
            layer.share = renamed[layer.share];
            for (std::string& source : layer.from) source = renamed[source];
            std::erase(layer.from, "");
            takeOutOfBlock(layer, use, handed, definitions.of(layer));
            layers.push_back(std::move(layer));
        }
        inputs.front() = renamed[outputOf(block)];
    }
    const auto index = diagram.network.erase(std::ranges::find(diagram.network, name, &Layer::name));
    diagram.network.insert(index, layers.begin(), layers.end());
    redirectReaders(diagram, use.name, inputs.front());
    for (Layer& layer : diagram.network) std::erase(layer.from, "");
    diagram.layout.erase(use.name);
    return added;
}

void renameBlock(Project& project, const std::string& name, const std::string& newName) {
    if (newName == name) return;
    requireFreeBlockName(project, newName);
    renameUses(project, std::string(name), newName);
}

void importBlocks(Project& project, Fragment& fragment) {
    NameSet taken;
    for (const Blocks* blocks : {&project.blocks, &fragment.blocks}) {
        for (const auto& [name, block] : *blocks) taken.insert(name);
    }
    Namer namer(std::move(taken));
    const auto clashes = [&](const auto& entry) {
        return project.blocks.contains(entry.first) &&
               !looksAlike(entry.second, project.blocks.at(entry.first));
    };
    // Renaming one may make those that hold it differ as well.
    for (auto clash = std::ranges::find_if(fragment.blocks, clashes); clash != fragment.blocks.end();
         clash = std::ranges::find_if(fragment.blocks, clashes)) {
        renameUses(fragment, std::string(clash->first), namer.uniqueName(clash->first));
    }
    project.blocks.insert(fragment.blocks.begin(), fragment.blocks.end());
}

void tidyBlocks(Project& project, const Project& before) {
    if (project.blocks.empty()) return;
    const Blocks wereUsed = blocksUsedBy(before.network, before.blocks);
    std::vector<Layer> roots;
    std::ranges::copy_if(project.network, std::back_inserter(roots), &Layer::isBlock);
    for (const auto& [name, block] : project.blocks) {
        if (!wereUsed.contains(name)) roots.push_back({.type = kBlockType, .block = name});
    }
    project.blocks = blocksUsedBy(roots, project.blocks);
    while (dropLostSettings(project)) {
    }
    const Definitions definitions(project.blocks);
    for (auto& [name, block] : project.blocks) {
        for (auto& [setting, value] : block.defaults)
            value = findSetting(definitions.ofBlock(name).settings, setting)->checked(value);
    }
}

}  // namespace espalier
