// Edits that add and remove layers, and keep the wiring around them whole.
#pragma once

#include "core/project/edits/wires.h"

namespace espalier {

/// Where new layers are wired in. With no source, they stand alone.
struct Joint {
    std::string source;
    /// The one reader of the source that reads them instead. If empty, all do.
    std::string reader;
    /// They only read the source, which keeps its readers.
    bool branch = false;
};

/// One layer, for addLayers() to name.
Fragment fragmentOf(const std::string& type, SettingValues settings = {});
Fragment fragmentOfBlock(const std::string& name, const Blocks& blocks);
/// Wires from other layers are kept, and tell addLayers() where the copy begins.
Fragment copyOf(const Scope& scope, const NameSet& names);

/// Returns their names, which differ from the fragment's where those are taken. Layers that do not begin at
/// one place are not wired in, and those that do not end at one become a branch.
Names addLayers(const Scope& scope, Fragment fragment, const Joint& joint = {});
/// The copies read what the originals read.
Names duplicateLayers(const Scope& scope, const NameSet& names);
/// What read a layer now reads its first input.
void removeLayers(const Scope& scope, const NameSet& names);
void renameLayer(const Scope& scope, const std::string& name, const std::string& newName);

/// The one of these layers that no other of them reads, losses aside; empty unless there is just one.
std::string lastOf(const std::vector<Layer>& layers);

/// Swaps the usual loss for classes with the usual one for numbers, or back, to suit a new target.
void matchLossesToTask(Project& project, const Task& task, const Task& before);

}  // namespace espalier
