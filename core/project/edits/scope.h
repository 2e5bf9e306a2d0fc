// One diagram of a project, to be edited. Every edit throws an Error if it is refused; it works on a copy of
// the project, which is then dropped.
#pragma once

#include <functional>
#include <set>

#include "core/project/network/blocks.h"

namespace espalier {

using NameSet = std::set<std::string, std::less<>>;

struct Scope {
    /// `path` names a use of a block in the project's network, then one in that block, and so on.
    Scope(Project& whole, const Names& path = {});

    Project& project;
    /// The name of the block; empty for the project's own network.
    std::string block;
    Diagram& diagram;

    /// Throws if there is none.
    Layer& layer(const std::string& name) const;
    LayerDefinition definitionOf(const Layer& layer) const { return Definitions(project.blocks).of(layer); }
};

/// The block that a path leads into: empty for no path, and none if the path is broken.
std::optional<std::string> blockAt(const Project& project, const Names& path);
/// Throws if the path is broken.
const Diagram& diagramAt(const Project& project, const Names& path);
/// Visits the layers of the network and of all blocks.
void forEachLayer(Fragment& fragment, const std::function<void(Layer&)>& visit);

/// Hands out names that are not taken.
class Namer {
public:
    explicit Namer(const Diagram& diagram);
    explicit Namer(NameSet taken) : taken_(std::move(taken)) {}

    /// The name itself if it is free, or else with another number at its end.
    std::string uniqueName(const std::string& name);
    /// "relu1", "conv2d_1"
    std::string numbered(const std::string& stem);

private:
    NameSet taken_;
    std::map<std::string, int> counts_;
};

}  // namespace espalier
