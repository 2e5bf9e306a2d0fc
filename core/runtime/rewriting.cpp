#include "core/runtime/rewriting.h"

#include "core/graph/ops.h"

namespace espalier {

Program rewritten(const Program& program,
                  const std::function<Tensor(NodeId, const Node&, const Rewritten&)>& replace) {
    const Graph& source = *program.graph;
    const std::vector<bool> live = source.ancestors(program.roots());
    auto graph = std::make_unique<Graph>();
    Rewritten done(source.size());
    for (NodeId id = 0; id < source.size(); ++id) {
        if (!live[id]) continue;
        const Node& node = source[id];
        graph->setLayer(node.layer);
        if (const Tensor other = replace(id, node, done)) {
            done[id] = reshape(other, node.shape);
        } else if (node.as<op::Reshape>() != nullptr) {
            done[id] = reshape(done[node.inputs[0]], node.shape);
        } else {
            Node copy = node;
            for (NodeId& input : copy.inputs) input = done[input].id;
            done[id] = graph->add(std::move(copy));
        }
    }
    return program.movedTo(std::move(graph), [&](NodeId id, bool) { return done[id]; });
}

}  // namespace espalier
