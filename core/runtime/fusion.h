// Decides which nodes of a bound program share a kernel, and in which order kernels run.
#pragma once

#include "core/graph/program.h"
#include "core/runtime/plan.h"

namespace espalier {

struct Grouping {
    /// One kernel to be: a single node, a composite with its further outputs, or nodes that make one
    /// FusedKernel.
    struct Group {
        std::vector<NodeId> members;
        /// What the members read from memory: other groups' values, leaves and reshapes of them.
        std::vector<NodeId> reads;
        Phase phase;
    };

    std::vector<Group> groups;
    /// By node: it has no memory of its own, and each kernel that needs it computes it.
    std::vector<bool> inlined;
};

Grouping groupNodes(const Program& program, bool fuse, bool prepares);

bool isFusible(const Node& node);
/// The shape that a loop node's kernel passes over.
const Shape& iterationShape(const Graph& graph, NodeId id);
/// The node whose memory holds this one's value; a reshape or a view moves nothing.
NodeId storageOf(const Graph& graph, NodeId id);

}  // namespace espalier
