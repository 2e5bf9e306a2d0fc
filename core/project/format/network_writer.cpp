#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/format/network_json.h"
#include "core/project/network/blocks.h"

namespace espalier {
namespace {

Json choiceJson(const Choice& choice, const std::vector<Setting>& definitions) {
    Json json{{"type", choice.type}};
    addSettings(json, definitions, choice.settings);
    return json;
}

Json layerJson(const Layer& layer, const Layer* before, const LayerDefinition& definition) {
    Json json{{"name", layer.name}, {"type", layer.type}};
    if (layer.isBlock()) json["block"] = layer.block;
    Names implied;
    if (before != nullptr && definition.mostInputs > 0) implied = {before->name};
    if (layer.from != implied) json["from"] = layer.from;
    if (!layer.share.empty()) json["share"] = layer.share;
    SettingValues values = layer.settings;
    for (const auto& [setting, leader] : layer.links) values[setting] = "$" + leader;
    addSettings(json, definition.settings, values);
    if (layer.optimizer) json["optimizer"] = optimizerJson(*layer.optimizer);
    if (layer.bypass) json["bypass"] = true;
    return json;
}

void addDiagram(Json& object, const Diagram& diagram, const Definitions& definitions) {
    Json list = Json::array();
    const Layer* before = nullptr;
    for (const Layer& layer : diagram.network)
        list.push_back(layerJson(layer, std::exchange(before, &layer), definitions.of(layer)));
    object["network"] = std::move(list);
    if (!diagram.output.empty()) object["output"] = diagram.output;
}

}  // namespace

void addNetwork(Json& object, const Fragment& fragment) {
    const Definitions definitions(fragment.blocks);
    for (const auto& [name, block] : fragment.blocks) {
        Json& json = object["blocks"][name];
        for (const auto& [setting, value] : block.defaults) json["settings"][setting] = toJson(value);
        addDiagram(json, block, definitions);
        addLayout(json, block.layout);
    }
    addDiagram(object, fragment, definitions);
}

void addLayout(Json& object, const Layout& layout) {
    if (layout.empty()) return;
    Json::object_t indices;
    indices.reserve(layout.size());
    for (const auto& [name, index] : layout) indices.emplace_back(name, Json{index.x, index.y});
    object["layout"] = std::move(indices);
}

Json optimizerJson(const Choice& choice) {
    return choiceJson(choice, optimizerDefinition(choice.type).settings);
}

Json scheduleJson(const Choice& choice) {
    return choiceJson(choice, scheduleDefinition(choice.type).settings);
}

}  // namespace espalier
