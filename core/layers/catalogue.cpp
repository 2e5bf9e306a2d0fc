#include "core/layers/catalogue.h"

#include <unordered_map>

#include "core/base/text.h"

namespace espalier {

const LayerDefinitions& layerCatalogue() {
    static const LayerDefinitions kCatalogue = [] {
        LayerDefinitions all;
        for (const auto family :
             {sourceLayers, denseLayers, convolutionLayers, sequenceLayers, indexLayers, columnLayers,
              densityLayers, activationLayers, poolingLayers, regularisationLayers, shapeLayers,
              spectrogramLayers, mathematicsLayers, lossLayers}) {
            for (LayerDefinition& definition : family()) all.push_back(std::move(definition));
        }
        return all;
    }();
    return kCatalogue;
}

const LayerDefinition& layerDefinition(std::string_view type) {
    static const auto kByType = [] {
        std::unordered_map<std::string_view, const LayerDefinition*> all;
        for (const LayerDefinition& definition : layerCatalogue()) all[definition.type] = &definition;
        return all;
    }();
    const auto found = kByType.find(type);
    return found != kByType.end() ? *found->second : findType(layerCatalogue(), type, "layer type");
}

}  // namespace espalier
