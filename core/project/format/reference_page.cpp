#include "core/project/format/reference_page.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/layers/catalogue.h"
#include "core/optim/optimizers.h"
#include "core/optim/schedules.h"
#include "core/project/network/blocks.h"
#include "core/project/network/stock_blocks.h"
#include "core/project/templates.h"

namespace espalier {
namespace {

std::string settingsTable(const std::vector<Setting>& settings) {
    if (settings.empty()) return {};
    std::string text = "\n| Setting | Default | Meaning | Allowed |\n|---|---|---|---|\n";
    for (const Setting& setting : settings) {
        text += fmt::format("| `{}` | {} | {} | {} |\n", setting.name, toText(setting.defaultValue),
                            setting.help, setting.allowed());
    }
    return text;
}

std::string layerReference() {
    const std::vector<Setting> common = LayerDefinition().withWeights().settings;
    std::string text =
        "\n## Layers with parameters\n\nThese have the settings below, where their entries name them.\n" +
        settingsTable(common);
    std::optional<Family> family;
    for (const LayerDefinition& layer : layerCatalogue()) {
        if (std::exchange(family, layer.family) != layer.family)
            text += fmt::format("\n## {} layers\n", familyName(layer.family));
        std::vector<Setting> own;
        std::string also;
        for (const Setting& setting : layer.settings) {
            if (std::ranges::count(common, setting.name, &Setting::name) == 0) {
                own.push_back(setting);
            } else {
                also += fmt::format("{} `{}`", also.empty() ? " Also:" : ",", setting.name);
            }
        }
        text += fmt::format("\n**`{}`**: {}{}{}\n{}", layer.type, layer.help, also, also.empty() ? "" : ".",
                            settingsTable(own));
    }
    return text;
}

std::string blockReference() {
    const Definitions definitions(stockBlocks());
    std::string text = "\n## Stock blocks\n\nThe window's palette copies these into a project.\n";
    for (const auto& [name, block] : stockBlocks()) {
        const std::vector<Setting>& all = definitions.ofBlock(name).settings;
        text += fmt::format("\n**`{}`**: {}\n{}", name, stockBlockHelp(name),
                            settingsTable({all.begin(), all.begin() + std::ssize(block.defaults)}));
    }
    return text;
}

template <class Definition>
std::string section(std::string_view title, const std::vector<Definition>& catalogue) {
    std::string text = fmt::format("\n## {}\n", title);
    for (const Definition& definition : catalogue) {
        text += fmt::format("\n**`{}`**: {}\n", definition.type, definition.help);
        if constexpr (requires { definition.settings; }) text += settingsTable(definition.settings);
    }
    return text;
}

}  // namespace

std::string referencePage() {
    return "# Reference\n\nWritten by `espalier-cli layers --markdown`. [Projects](projects.md) says where "
           "each setting goes.\n" +
           layerReference() + blockReference() + "\n## Training\n" + settingsTable(trainingSettings()) +
           section("Optimisers", optimizerCatalogue()) + section("Schedules", scheduleCatalogue()) +
           section("Templates", templateCatalogue());
}

}  // namespace espalier
