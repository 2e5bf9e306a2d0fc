// Edits that make blocks, take them apart, and bring them from elsewhere.
#pragma once

#include "core/project/edits/scope.h"

namespace espalier {

/// Replaces the layers, less inputs and losses, by a new block, and returns the name of its use. A width that
/// all its learned layers agree on becomes its setting.
std::string groupLayers(const Scope& scope, NameSet names, const std::string& blockName);
/// Replaces the use of a block by the layers of all its repeats, and returns their names.
Names ungroup(const Scope& scope, const std::string& name);
void renameBlock(Project& project, const std::string& name, const std::string& newName);

/// Adds the fragment's blocks, under other names where the project has different ones of those names.
void importBlocks(Project& project, Fragment& fragment);

/// To be called after any edit. It drops blocks that `before` used and `project` does not, and whatever
/// blocks no longer have: settings that no layer follows, and the values that their uses gave them.
void tidyBlocks(Project& project, const Project& before);

/// A value that the setting does not allow leaves it at its default.
void setIfAllowed(Layer& layer, const LayerDefinition& definition, const std::string& setting,
                  const Value& value);

}  // namespace espalier
