#include "core/project/edits/settings.h"

#include "core/base/text.h"
#include "core/project/edits/layers.h"

namespace espalier {

namespace {

/// Goes up the path to the first layer whose setting follows no other, and returns that setting's holder.
const Layer& followLinks(const Project& project, Names& path, std::string& setting) {
    for (;; path.pop_back()) {
        const Names outer(path.begin(), path.end() - 1);
        const Diagram& diagram = diagramAt(project, outer);
        const Layer& holder = holderOf(diagram, *diagram.find(path.back()), setting);
        const auto link = holder.links.find(setting);
        if (link == holder.links.end()) return holder;
        setting = link->second;
    }
}

}  // namespace

Value valueInForce(const Project& project, const Definitions& definitions, Names path, std::string setting) {
    const Layer& holder = followLinks(project, path, setting);
    return Settings(definitions.of(holder).settings, holder.settings)[setting];
}

void setValueInForce(Project& project, Names path, std::string setting, const Value& value) {
    const std::string holder = followLinks(project, path, setting).name;
    path.pop_back();
    setSetting(Scope(project, path), holder, setting, value);
}

const Layer& holderOf(const Diagram& diagram, const Layer& layer, const std::string& setting) {
    const bool isOwn =
        layer.share.empty() || layer.settings.contains(setting) || layer.links.contains(setting);
    const Layer* owner = isOwn ? nullptr : diagram.find(layer.share);
    return owner != nullptr && owner->type == layer.type && owner->block == layer.block ? *owner : layer;
}

void setSetting(const Scope& scope, const std::string& name, const std::string& setting, const Value& value) {
    Layer& holder = scope.layer(holderOf(scope.diagram, scope.layer(name), setting).name);
    const LayerDefinition definition = scope.definitionOf(holder);
    const Setting* known = findSetting(definition.settings, setting);
    if (known == nullptr) throw Error("{} has no setting {}.", inQuotes(name), inQuotes(setting));
    holder.settings[setting] = at(inQuotes(name), [&] { return known->checked(value); });
    holder.links.erase(setting);
}

void linkSetting(const Scope& scope, const std::string& name, const std::string& setting) {
    Layer& holder = scope.layer(holderOf(scope.diagram, scope.layer(name), setting).name);
    if (holder.links.contains(setting)) return;
    const LayerDefinition definition = scope.definitionOf(holder);
    const Value value = Settings(definition.settings, holder.settings)[setting];
    SettingValues& defaults = scope.project.blocks.at(scope.block).defaults;
    // Linking changes no value, so one that differs becomes a setting of its own.
    const auto suits = [&](const std::string& own) {
        return !isKeyOfEveryBlock(own) && (!defaults.contains(own) || defaults[own] == value);
    };
    std::string leader = setting;
    for (int number = 2; !suits(leader); ++number) leader = fmt::format("{}_{}", setting, number);
    defaults[leader] = value;
    holder.settings.erase(setting);
    holder.links[setting] = leader;
}

void setBypass(const Scope& scope, const std::string& name, bool bypass) {
    Layer& layer = scope.layer(name);
    if (bypass && scope.definitionOf(layer).mostInputs == 0)
        throw Error("{} has no input to pass on, and so cannot be bypassed.", inQuotes(name));
    layer.bypass = bypass;
}

void shareParameters(const Scope& scope, const std::string& name, const std::string& owner) {
    Layer& layer = scope.layer(name);
    if (owner.empty()) {
        layer = copyOf(scope, {name}).network.front();
        return;
    }
    const Layer& other = scope.layer(owner);
    if (!scope.definitionOf(layer).hasParameters)
        throw Error("{} has no parameters to share.", inQuotes(name));
    if (other.type != layer.type || other.block != layer.block || !other.share.empty() || owner == name)
        throw Error("{} can only share with another {} that has parameters of its own.", inQuotes(name),
                    layer.kind());
    layer = {.name = layer.name,
             .type = layer.type,
             .from = layer.from,
             .share = owner,
             .block = layer.block,
             .bypass = layer.bypass};
    for (Layer& follower : scope.diagram.network) {
        if (follower.share == name) follower.share = owner;
    }
}

void setOutput(const Scope& scope, const std::string& name) {
    if (!name.empty()) requireOutput(scope.layer(name));
    scope.diagram.output = name;
}

}  // namespace espalier
