// Changes to a network that keep its wiring whole. Each throws an Error, and changes nothing, if it is
// refused.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// Adds a layer with no wires, and returns its name.
std::string addLayer(Project& project, const std::string& type);
/// Adds a layer that reads `source`, and feeds all that `source` fed.
std::string insertLayerAfter(Project& project, const std::string& type, const std::string& source);
/// What read the layer now reads its input, if it had just one.
void removeLayer(Project& project, const std::string& name);
void renameLayer(Project& project, const std::string& name, const std::string& newName);

/// If `reader` needs only one input, the new wire takes the old one's place.
void connectLayers(Project& project, const std::string& source, const std::string& reader);
void disconnectLayers(Project& project, const std::string& source, const std::string& reader);

/// Swaps the usual loss for classes with the usual one for numbers, or back, to suit a new target.
void matchLossesToTask(Project& project, bool classification);

/// Throws if there is none.
Layer& layerNamed(Project& project, const std::string& name);

}  // namespace espalier
