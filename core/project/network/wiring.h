// The network as a directed graph of layers, whatever order its list is in.
#pragma once

#include <unordered_map>

#include "core/graph/graph.h"
#include "core/project/project.h"

namespace espalier {

struct Wiring {
    /// The layers that each layer reads, as indices into the list. Unknown names are left out.
    std::vector<std::vector<int>> sources;
    std::vector<std::vector<int>> readers;
    std::unordered_map<std::string, int> indexByName;
    /// Sources first, and otherwise as listed. Layers on or after a cycle are missing.
    std::vector<int> order;

    explicit Wiring(const std::vector<Layer>& network = {});

    /// kNoLayer if there is none of that name.
    int indexOf(const std::string& name) const;
    /// The layers of one cycle, in the direction of flow; empty if there is none.
    std::vector<int> findCycle() const;
    /// Marks `layers` and all that they read, directly or not.
    std::vector<bool> upstreamOf(std::vector<int> layers) const;
};

}  // namespace espalier
