// Every type of layer, family by family.
#pragma once

#include "core/layers/layer.h"

namespace espalier {

using LayerDefinitions = std::vector<LayerDefinition>;

const LayerDefinitions& layerCatalogue();
/// Throws an Error that suggests the nearest type.
const LayerDefinition& layerDefinition(std::string_view type);

// One for each file of definitions.
LayerDefinitions sourceLayers();
LayerDefinitions denseLayers();
LayerDefinitions columnLayers();
LayerDefinitions densityLayers();
LayerDefinitions spectrogramLayers();
LayerDefinitions convolutionLayers();
LayerDefinitions sequenceLayers();
LayerDefinitions indexLayers();
LayerDefinitions activationLayers();
LayerDefinitions poolingLayers();
LayerDefinitions regularisationLayers();
LayerDefinitions shapeLayers();
LayerDefinitions mathematicsLayers();
LayerDefinitions lossLayers();

}  // namespace espalier
