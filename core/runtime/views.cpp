// Finds the slices that can be read where they lie. A reshape never needs a copy.
#include "core/runtime/compiler.h"
#include "core/runtime/fusion.h"
#include "core/runtime/rewriting.h"

namespace espalier {
namespace {

/// Kernels want rows that are runs of memory, and a batch that can be cut along the first axis. A state may
/// be overwritten while it is read.
bool suitsAView(const Graph& graph, const Node& node, const op::Slice& slice) {
    return slice.axis > 0 && slice.step == 1 && node.shape.back() > 1 &&
           graph[storageOf(graph, node.inputs[0])].as<op::State>() == nullptr;
}

}  // namespace

Program makeViews(const Program& program) {
    const Graph& graph = *program.graph;
    const std::vector<bool> live = graph.ancestors(program.roots());
    std::vector<bool> needsCopy(graph.size());
    for (const NodeId root : program.roots()) needsCopy[root] = true;
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (!live[id] || isFusible(graph[id])) continue;
        for (const NodeId input : graph[id].inputs) needsCopy[input] = true;
    }
    return rewritten(program, [&](NodeId id, const Node& node, const Rewritten& done) -> Tensor {
        const auto* slice = node.as<op::Slice>();
        if (slice == nullptr || needsCopy[id] || !suitsAView(graph, node, *slice)) return {};
        op::Slice view = *slice;
        view.isView = true;
        const Tensor whole = done[node.inputs[0]];
        return whole.graph->add(view, {whole}, node.shape);
    });
}

}  // namespace espalier
