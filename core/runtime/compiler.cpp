#include "core/runtime/compiler.h"

#include "core/graph/ops.h"

namespace espalier {
namespace {

/// Goes through the builders where they can simplify now that all sizes are known.
Tensor rebuild(Graph& graph, const Node& node, const std::vector<Tensor>& inputs, int64_t batch) {
    Shape shape = bindBatch(node.shape, batch);
    if (node.as<op::BatchSize>() != nullptr) return scalar(graph, static_cast<double>(batch));
    if (node.as<op::Reshape>() != nullptr) return reshape(inputs[0], shape);
    if (node.as<op::Broadcast>() != nullptr) return broadcast(inputs[0], shape);
    if (const auto* op = node.as<op::Reduce>()) return reduce(op->reduction, inputs[0], op->axes);
    if (const auto* op = node.as<op::Map>()) {
        return op->function == Function::Detach ? inputs[0] : map(op->function, inputs);
    }
    if (const auto* op = node.as<op::Input>()) return input(graph, op->name, shape, node.type);
    Op copy = node.op;
    if (auto* kept = std::get_if<op::Composite>(&copy)) {
        for (Shape& further : kept->furtherShapes) further = bindBatch(further, batch);
    }
    return graph.add(std::move(copy), inputs, std::move(shape));
}

}  // namespace

Program bindProgram(const Program& program, int64_t batch, std::span<const CompositeKind> kept) {
    const Graph& source = *program.graph;
    const std::vector<bool> live = source.ancestors(program.roots(), kept);
    auto graph = std::make_unique<Graph>();
    std::vector<Tensor> bound(source.size());
    for (NodeId id = 0; id < source.size(); ++id) {
        if (!live[id]) continue;
        const Node& node = source[id];
        graph->setLayer(node.layer);
        bound[id] = source.expands(id, kept) ? bound[node.expansion]
                                             : rebuild(*graph, node, permuted(bound, node.inputs), batch);
    }
    return program.movedTo(std::move(graph), [&](NodeId id, bool) { return bound[id]; });
}

Plan compile(const Program& program, int64_t batch, const CompileOptions& options,
             const BackendPasses& backend) {
    Program bound = bindProgram(program, batch, backend.kept);
    if (options.channelsLast) bound = chooseLayouts(bound);
    if (options.fuse) bound = simplify(bound);
    if (backend.onGraph) bound = backend.onGraph(bound);
    if (options.fuse) bound = makeViews(bound);
    Plan plan = schedule(bound, options.fuse, backend.prepares);
    if (backend.onPlan) backend.onPlan(plan);
    plan.precision = program.precision;
    if (options.narrowsOperands) narrowOperands(plan);
    assignMemory(plan, options);
    return plan;
}

}  // namespace espalier
