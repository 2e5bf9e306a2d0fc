#include <set>

#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/format/network_json.h"
#include "core/project/network/blocks.h"

namespace espalier {
namespace {

template <class Find>
std::optional<Choice> readChoice(ObjectReader& parent, const std::string& key, Choice choice,
                                 Find definitionOfType) {
    const Json* json = parent.optional(key);
    if (json == nullptr) return std::nullopt;
    const Json object = json->is_string() ? Json{{"type", *json}} : *json;
    readObject(&object, key, [&](ObjectReader& reader) {
        if (const std::string type = reader.text("type"); !type.empty()) choice.type = type;
        choice.settings = reader.settings(definitionOfType(choice.type).settings);
    });
    return choice;
}

Names readNames(const Json& json) {
    if (json.is_string()) return {json.get<std::string>()};
    if (!json.is_array() ||
        !std::all_of(json.begin(), json.end(), [](const Json& name) { return name.is_string(); })) {
        throw Error("from must be a list of layers' names, such as [\"conv1\"].");
    }
    return json.get<Names>();
}

Layout readLayout(const Json* json) {
    Layout layout;
    readEach(json, "layout", [&](const std::string& name, const Json& index) {
        const auto isPosition = [](const Json& value) {
            return value.is_number() && std::abs(value.get<double>()) < 1e8;
        };
        if (!index.is_array() || index.size() != 2 || !isPosition(index[0]) || !isPosition(index[1]))
            throw Error("the place of {} must be two numbers, [x, y].", inQuotes(name));
        layout[name] = {index[0], index[1]};
    });
    return layout;
}

class FragmentReader {
public:
    Fragment read(ObjectReader& top) {
        // First only which block holds which, as a block's settings are known once those that it holds are.
        readEach(top.optional("blocks"), "blocks", [&](const std::string& name, const Json& block) {
            checkLayerName(name);
            unread_[name] = &block;
            outline(result_.blocks[name], block);
        });
        at("blocks", [&] { checkNesting(result_.blocks); });
        while (!unread_.empty()) readBlock(std::string(unread_.begin()->first));
        readDiagram(top, result_, nullptr);
        return std::move(result_);
    }

private:
    static void outline(Block& block, const Json& json) {
        if (!json.is_object() || !json.contains("network")) return;
        for (const Json& layer : json["network"]) {
            if (layer.is_object() && layer.value("type", Json()) == kBlockType && layer.contains("block"))
                block.network.push_back({.type = kBlockType, .block = ObjectReader(layer).text("block")});
        }
    }

    void readBlock(const std::string& name) {
        const auto entry = unread_.extract(name);
        if (entry.empty()) return;
        Block& block = result_.blocks[name];
        for (const Layer& held : std::exchange(block.network, {})) readBlock(held.block);
        readObject(entry.mapped(), "block " + inQuotes(name), [&](ObjectReader& reader) {
            readEach(
                reader.optional("settings"), "settings", [&](const std::string& setting, const Json& value) {
                    checkLayerName(setting);
                    if (isKeyOfEveryBlock(setting))
                        throw Error("every block has {} already. Choose another name.", inQuotes(setting));
                    block.defaults[setting] = toValue(value);
                });
            if (block.defaults.size() > kMostSettings)
                throw Error("it has more than the limit of {} settings.", kMostSettings);
            readDiagram(reader, block, &block.defaults);
            const Definitions asRead(result_.blocks);
            for (auto& [setting, value] : block.defaults) {
                const Setting* definition = findSetting(asRead.ofBlock(name).settings, setting);
                if (definition == nullptr)
                    throw Error("no layer uses its setting {}. Give one the value \"${}\", or remove it.",
                                inQuotes(setting), setting);
                value = definition->checked(value);
            }
        });
    }

    /// `leaders` are the settings of the block, if it is one.
    void readDiagram(ObjectReader& reader, Diagram& diagram, const SettingValues* leaders) {
        const Json& list = reader.required("network");
        if (!list.is_array() || list.size() > kMostLayers)
            throw Error("network must be a list of at most {} layers.", kMostLayers);
        std::set<std::string> names;
        for (const Json& item : list) {
            const bool named = item.is_object() && item.contains("name");
            const std::string context =
                named ? compactJson(item["name"]) : std::to_string(diagram.network.size() + 1);
            readObject(&item, "layer " + context, [&](ObjectReader& keys) {
                Layer layer =
                    readLayer(keys, diagram.network.empty() ? nullptr : &diagram.network.back(), leaders);
                if (!names.insert(layer.name).second) throw Error("two layers have this name. Rename one.");
                diagram.network.push_back(std::move(layer));
            });
        }
        diagram.output = reader.text("output");
        diagram.layout = readLayout(reader.optional("layout"));
    }

    Layer readLayer(ObjectReader& reader, const Layer* before, const SettingValues* leaders) const {
        reader.required("name");
        reader.required("type");
        Layer layer{.name = reader.text("name"), .type = reader.text("type"), .share = reader.text("share")};
        checkLayerName(layer.name);
        if (layer.isBlock()) {
            reader.required("block");
            layer.block = reader.text("block");
        }
        const LayerDefinition& definition = definitions_.of(layer);
        for (const Setting& setting : definition.settings) readSetting(reader, setting, layer, leaders);
        if (definition.hasParameters) layer.optimizer = readOptimizer(reader, "optimizer");
        if (const Json* bypass = definition.mostInputs > 0 ? reader.optional("bypass") : nullptr)
            layer.bypass = std::get<bool>(Setting::flag("bypass", false, {}).checked(toValue(*bypass)));
        if (const Json* from = reader.optional("from")) {
            layer.from = readNames(*from);
        } else if (definition.mostInputs > 0 && before != nullptr) {
            layer.from = {before->name};
        }
        return layer;
    }

    static void readSetting(ObjectReader& reader, const Setting& setting, Layer& layer,
                            const SettingValues* leaders) {
        const Json* json = reader.optional(setting.name);
        if (json == nullptr) return;
        if (leaders == nullptr || !json->is_string() || !json->get<std::string>().starts_with('$')) {
            layer.settings[setting.name] = setting.checked(toValue(*json));
            return;
        }
        const std::string leader = layer.links[setting.name] = json->get<std::string>().substr(1);
        if (!leaders->contains(leader))
            throw Error("the block has no setting {}. Add it, with its default, under \"settings\".",
                        inQuotes(leader));
    }

    static constexpr size_t kMostSettings = 100;

    Fragment result_;
    Definitions definitions_{result_.blocks};
    std::map<std::string, const Json*> unread_;
};

}  // namespace

Fragment readFragment(ObjectReader& reader) { return FragmentReader().read(reader); }

std::optional<Choice> readOptimizer(ObjectReader& reader, const std::string& key) {
    return readChoice(reader, key, Training().optimizer, optimizerDefinition);
}

std::optional<Choice> readSchedule(ObjectReader& reader) {
    return readChoice(reader, "schedule", Training().schedule, scheduleDefinition);
}

}  // namespace espalier
