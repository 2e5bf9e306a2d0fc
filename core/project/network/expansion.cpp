#include "core/project/network/expansion.h"

#include <fmt/ranges.h>

#include "core/base/text.h"

namespace espalier {
namespace {

/// What the use of a block hands down to the layers in one of its repeats.
struct Surroundings {
    std::string prefix;
    /// Of the repeat whose parameters this one uses; empty if it has its own.
    std::string ownerPrefix;
    Names inputs;
    SettingValues values;
    std::optional<Choice> optimizer;
    bool bypass = false, frozen = false;
    double rateFactor = 1;
};

struct TooLarge {};

void checkInputCount(const Layer& layer, const LayerDefinition& definition) {
    const auto count = std::ssize(layer.from);
    const int least = layer.bypass ? 1 : definition.leastInputs;
    if (count < least) {
        throw Error("it needs {}, but has {}. Wire another layer's output to it.", counted(least, "input"),
                    count == 0 ? "none" : std::to_string(count));
    }
    if (count > definition.mostInputs) {
        throw Error("it takes {}, but has {}. Remove a wire, or join them first.",
                    counted(definition.mostInputs, "input"), count);
    }
}

class Expander {
public:
    explicit Expander(const Fragment& fragment) : fragment_(fragment), definitions_(fragment.blocks) {}

    Expansion run() {
        result_.layers.reserve(fragment_.network.size());
        addAll(fragment_, {});
        return std::move(result_);
    }

private:
    void addAll(const Diagram& diagram, const Surroundings& around) {
        auto input = around.inputs.begin();
        for (const Layer& layer : diagram.network) {
            if (!around.prefix.empty() && result_.layers.size() >= kMostLayers) throw TooLarge();
            if (!around.prefix.empty() && layer.type == "input") {
                result_.layers.push_back({around.prefix + layer.name, kBlockType, {*input++}});
            } else {
                add(layer, diagram, around);
            }
        }
    }

    void add(Layer layer, const Diagram& diagram, const Surroundings& around) {
        const size_t before = result_.layers.size();
        const auto fail = [&](std::string fault) {
            result_.layers.resize(before);
            result_.faults.erase(result_.faults.lower_bound(static_cast<int>(before)), result_.faults.end());
            result_.faults[static_cast<int>(before)] = std::move(fault);
        };
        const LayerDefinition& definition = definitions_.of(layer);
        const std::string share = layer.share;
        if (!around.prefix.empty()) rename(layer, definition, around);
        try {
            checkInputCount(layer, definition);
            if (!share.empty() && (layer.isBlock() || !around.prefix.empty()))
                inherit(layer, diagram.find(share));
            if (!around.prefix.empty()) handDown(layer, definition, around);
            if (layer.isBlock()) addRepeats(layer, definition);
            if (layer.bypass) layer.from.resize(1);
        } catch (const Error& error) {
            fail(error.what());
        } catch (const TooLarge&) {
            if (!around.prefix.empty()) throw;
            fail(fmt::format("with it, the network has more than the limit of {}. Repeat it less often.",
                             counted(kMostLayers, "layer")));
            isFull_ = true;
        }
        result_.layers.push_back(std::move(layer));
    }

    static void rename(Layer& layer, const LayerDefinition& definition, const Surroundings& around) {
        if (!around.ownerPrefix.empty() && definition.hasParameters) {
            layer.share = around.ownerPrefix + (layer.share.empty() ? layer.name : layer.share);
        } else if (!layer.share.empty()) {
            layer.share.insert(0, around.prefix);
        }
        layer.name.insert(0, around.prefix);
        for (std::string& source : layer.from) {
            if (source != kTargetField) source.insert(0, around.prefix);
        }
    }

    static void inherit(Layer& layer, const Layer* owner) {
        if (owner == nullptr || owner->type != layer.type || owner->block != layer.block ||
            !owner->share.empty())
            throw Error("it can only share with a {} that has parameters of its own.", layer.kind());
        for (const auto& link : owner->links) {
            if (!layer.settings.contains(link.first)) layer.links.insert(link);
        }
        layer.settings.insert(owner->settings.begin(), owner->settings.end());
    }

    static void handDown(Layer& layer, const LayerDefinition& definition, const Surroundings& around) {
        for (const auto& [setting, leader] : layer.links)
            layer.settings[setting] =
                findSetting(definition.settings, setting)->checked(around.values.at(leader));
        layer.bypass = layer.bypass || (around.bypass && !layer.from.empty());
        if (!definition.hasParameters) return;
        if (!layer.optimizer) layer.optimizer = around.optimizer;
        if (around.frozen) layer.settings["frozen"] = true;
        if (around.rateFactor != 1)
            layer.settings["rate_factor"] =
                around.rateFactor * Settings(definition.settings, layer.settings).number("rate_factor");
    }

    /// Leaves `use` reading the last repeat's result. A bypassed block is still expanded, as another may
    /// share with it.
    void addRepeats(Layer& use, const LayerDefinition& definition) {
        if (isFull_) throw TooLarge();
        const Block& block = blockNamed(fragment_.blocks, use.block);
        const std::string output = outputOf(block);
        if (output.empty()) throw Error("its block is empty. Open it, and add layers.");
        const Settings settings(definition.settings, use.settings);
        Surroundings around{
            .inputs = use.from, .values = use.settings, .optimizer = use.optimizer, .bypass = use.bypass};
        around.values.insert(block.defaults.begin(), block.defaults.end());
        if (use.bypass) around.inputs.resize(definition.mostInputs, use.from.front());
        if (definition.hasParameters) {
            around.frozen = settings.flag("frozen");
            around.rateFactor = settings.number("rate_factor");
        }
        for (int64_t repeat = 0; repeat < settings.integer("repeat"); ++repeat) {
            if (repeat > 0 && !around.inputs.empty()) around.inputs.front() = around.prefix + output;
            around.prefix = fmt::format("{}.{}.", use.name, repeat);
            if (!use.share.empty()) around.ownerPrefix = fmt::format("{}.{}.", use.share, repeat);
            addAll(block, around);
        }
        if (!use.bypass) use.from = {around.prefix + output};
    }

    const Fragment& fragment_;
    Definitions definitions_;
    Expansion result_;
    bool isFull_ = false;
};

}  // namespace

Expansion expandBlocks(const Fragment& fragment) { return Expander(fragment).run(); }

Names pathOf(std::string_view expandedName) {
    Names path;
    for (size_t start = 0;;) {
        const size_t dot = expandedName.find('.', start);
        path.emplace_back(expandedName.substr(start, dot - start));
        if (dot == std::string_view::npos) return path;
        start = expandedName.find('.', dot + 1) + 1;
    }
}

std::string firstRepeatOf(const Names& path) { return fmt::format("{}", fmt::join(path, ".0.")); }

}  // namespace espalier
