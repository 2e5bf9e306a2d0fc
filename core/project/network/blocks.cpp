#include "core/project/network/blocks.h"

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

class NestingCheck {
public:
    explicit NestingCheck(const Blocks& blocks) : blocks_(blocks) {}

    /// How many levels the block has, itself included.
    size_t levelsOf(const std::string& name) {
        if (std::ranges::count(open_, name) > 0)
            throw Error("the block {} would hold itself. Take it out of {}.", inQuotes(name),
                        inQuotes(open_.back()));
        size_t& levels = levels_[name];
        if (open_.size() + std::max<size_t>(levels, 1) > kDeepest)
            throw Error("blocks are nested more than the limit of {} deep. Ungroup one.", kDeepest);
        if (levels > 0) return levels;
        open_.push_back(name);
        size_t below = 0;
        for (const Layer& layer : blockNamed(blocks_, name).network) {
            if (layer.isBlock()) below = std::max(below, levelsOf(layer.block));
        }
        open_.pop_back();
        return levels = below + 1;
    }

private:
    static constexpr size_t kDeepest = 8;

    const Blocks& blocks_;
    Names open_;
    std::map<std::string, size_t> levels_;
};

std::string helpFor(const Block& block) {
    Names kinds;
    for (const Layer& layer : block.network) {
        if (layer.type != "input") kinds.push_back(layer.kind());
    }
    if (kinds.empty()) return "An empty block.";
    return fmt::format("A block of {}.",
                       joined(std::ssize(kinds), [&](int64_t index) { return kinds[index]; }));
}

}  // namespace

const LayerDefinition& Definitions::of(const Layer& layer) const {
    return layer.isBlock() ? ofBlock(layer.block) : layerDefinition(layer.type);
}

const LayerDefinition& Definitions::ofBlock(const std::string& name) const {
    if (const auto known = made_.find(name); known != made_.end()) return known->second;
    const Block& block = blockNamed(*blocks_, name);
    LayerDefinition definition{name, Family::Block, helpFor(block)};
    // Each of its settings allows what the first one that follows it does.
    std::map<std::string, const Setting*> followers;
    bool learns = false;
    for (const Layer& layer : block.network) {
        const LayerDefinition& inner = of(layer);
        learns = learns || inner.hasParameters;
        for (const auto& [setting, leader] : layer.links)
            followers.try_emplace(leader, findSetting(inner.settings, setting));
    }
    for (const auto& [own, value] : block.defaults) {
        if (followers[own] == nullptr) continue;
        definition.settings.push_back(Setting(*followers[own]).withDefault(value));
        definition.settings.back().name = own;
    }
    definition.settings.push_back(
        Setting::integer("repeat", 1, 1, 10'000,
                         "How many of it stand in a row, each with its own parameters.")
            .withStops({1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24}));
    definition.leastInputs = definition.mostInputs =
        static_cast<int>(std::ranges::count(block.network, "input", &Layer::type));
    return made_[name] = learns ? std::move(definition).withParameters() : std::move(definition);
}

const Block& blockNamed(const Blocks& blocks, const std::string& name) {
    if (const auto found = blocks.find(name); found != blocks.end()) return found->second;
    const auto known = std::views::keys(blocks);
    throw Error("there is no block named {}. {}", inQuotes(name),
                suggestion(name, {known.begin(), known.end()}));
}

void checkNesting(const Blocks& blocks) {
    NestingCheck check(blocks);
    for (const auto& [name, block] : blocks) check.levelsOf(name);
}

bool isKeyOfEveryBlock(std::string_view name) {
    constexpr std::array kKeys{"name",   "type",      "block",  "from",   "share",
                               "bypass", "optimizer", "repeat", "frozen", "rate_factor"};
    return std::ranges::find(kKeys, name) != kKeys.end();
}

std::string outputOf(const Block& block) {
    if (!block.output.empty()) return block.output;
    const auto last = std::find_if_not(block.network.rbegin(), block.network.rend(), isLoss);
    return last == block.network.rend() ? std::string() : last->name;
}

Blocks blocksUsedBy(const std::vector<Layer>& network, const Blocks& blocks) {
    Blocks used;
    for (std::vector<const std::vector<Layer>*> unread{&network}; !unread.empty();) {
        const std::vector<Layer>& layers = *unread.back();
        unread.pop_back();
        for (const Layer& layer : layers) {
            if (layer.isBlock() && !used.contains(layer.block))
                unread.push_back(&(used[layer.block] = blockNamed(blocks, layer.block)).network);
        }
    }
    return used;
}

bool isLoss(const Layer& layer) {
    return !layer.isBlock() && layerDefinition(layer.type).family == Family::Loss;
}

}  // namespace espalier
