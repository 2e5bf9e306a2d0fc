#include "core/layers/catalogue.h"

#include "core/layers/wording.h"

namespace espalier {

const LayerDefinitions& layerCatalogue() {
    static const LayerDefinitions kCatalogue = [] {
        LayerDefinitions all;
        for (const auto family :
             {sourceLayers, denseLayers, convolutionLayers, sequenceLayers, indexLayers, activationLayers,
              poolingLayers, regularisationLayers, shapeLayers, mathematicsLayers, lossLayers}) {
            for (LayerDefinition& definition : family()) all.push_back(std::move(definition));
        }
        return all;
    }();
    return kCatalogue;
}

const LayerDefinition& layerDefinition(std::string_view type) {
    return findType(layerCatalogue(), type, "layer type");
}

}  // namespace espalier
