#include "core/project/edits/scope.h"

#include <algorithm>

#include "core/base/text.h"

namespace espalier {
namespace {

std::string requiredBlockAt(const Project& project, const Names& path) {
    if (const std::optional<std::string> block = blockAt(project, path)) return *block;
    throw Error("there is no block at {}.", listed(path));
}

}  // namespace

Scope::Scope(Project& whole, const Names& path)
    : project(whole),
      block(requiredBlockAt(whole, path)),
      diagram(block.empty() ? static_cast<Diagram&>(whole) : whole.blocks.at(block)) {}

Layer& Scope::layer(const std::string& name) const {
    const auto found = std::ranges::find(diagram.network, name, &Layer::name);
    if (found == diagram.network.end()) throw Error("there is no layer named {}.", inQuotes(name));
    return *found;
}

std::optional<std::string> blockAt(const Project& project, const Names& path) {
    std::string block;
    for (const std::string& name : path) {
        const Layer* use = block.empty() ? project.find(name) : project.blocks.at(block).find(name);
        if (use == nullptr || !use->isBlock()) return std::nullopt;
        block = use->block;
    }
    return block;
}

const Diagram& diagramAt(const Project& project, const Names& path) {
    if (path.empty()) return project;
    return project.blocks.at(requiredBlockAt(project, path));
}

void forEachLayer(Fragment& fragment, const std::function<void(Layer&)>& visit) {
    std::ranges::for_each(fragment.network, visit);
    for (auto& [name, block] : fragment.blocks) std::ranges::for_each(block.network, visit);
}

Namer::Namer(const Diagram& diagram) : taken_{std::string(kTargetField)} {
    for (const Layer& layer : diagram.network) taken_.insert(layer.name);
}

std::string Namer::uniqueName(const std::string& name) {
    if (taken_.insert(name).second) return name;
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    counts_.try_emplace(stem, 1);
    return numbered(stem);
}

std::string Namer::numbered(const std::string& stem) {
    constexpr size_t kLongestStem = 190;
    const std::string start = stem.size() > kLongestStem ? "layer" : stem;
    const bool needsJoint = start.ends_with("1d") || start.ends_with("2d");
    for (;;) {
        std::string name = fmt::format("{}{}{}", start, needsJoint ? "_" : "", ++counts_[stem]);
        if (taken_.insert(name).second) return name;
    }
}

}  // namespace espalier
