// Passes that keep a step's cost to the rows of a large table that its batch uses.
#include <algorithm>
#include <set>

#include "core/cpu/planning/passes.h"
#include "core/graph/ops.h"
#include "core/runtime/rewriting.h"

namespace espalier::cpu {
namespace {

/// A product does about this many multiplications in the time that a lookup takes for one.
constexpr int64_t kCostOfALookup = 6;

Tensor furtherOutput(Tensor composite, size_t index) {
    return composite.graph->add(op::Output{index}, {composite},
                                composite.node().as<op::Composite>()->furtherShapes[index - 1]);
}

/// None unless `rows` is sparse enough.
Tensor indexListsOf(Tensor rows) {
    const auto* joined = rows.node().as<op::Concat>();
    if (rows.rank() != 2 || (joined != nullptr && joined->axis != 1)) return {};
    op::Composite lists{.kind = CompositeKind::IndexLists};
    Node node{.shape = {rows.shape()[0], 0}, .type = DType::Int32};
    for (const NodeId id : joined != nullptr ? rows.node().inputs : std::vector{rows.id}) {
        const Node& part = (*rows.graph)[id];
        const bool isOneHot = part.as<op::OneHot>() != nullptr;
        node.inputs.push_back(isOneHot ? part.inputs[0] : id);
        node.shape[1] += isOneHot ? 1 : part.shape[1];
        lists.axes.push_back(static_cast<int>(part.shape[1]));
    }
    if (node.shape[1] * kCostOfALookup > rows.shape()[1] || rows.shape()[1] > INT32_MAX) return {};
    lists.furtherShapes = {node.shape};
    node.op = std::move(lists);
    return rows.graph->add(std::move(node));
}

Tensor touchedRowsOf(Tensor scatter) {
    const Shape& table = scatter.shape();
    const int64_t most = std::min(table[0], elementCount(scatter.input(0).shape()));
    Node node = scatter.node();
    node.op = op::Composite{.kind = CompositeKind::TouchedRows,
                            .axes = {static_cast<int>(table[0])},
                            .furtherShapes = {{most + 1}, {}}};
    node.shape[0] = most;
    return scatter.graph->add(std::move(node));
}

bool updatesRowsOfAScatter(const Graph& graph, const Node& node) {
    const auto* op = node.as<op::Composite>();
    return op != nullptr && op->kind == CompositeKind::RowAdamax &&
           graph[node.inputs[0]].as<op::ScatterAdd>() != nullptr;
}

/// The node of which this one is the sum of all squares, as the guard takes it; or none.
NodeId squaredBy(const Graph& graph, const Node& node) {
    const auto* sum = node.as<op::Reduce>();
    if (sum == nullptr || sum->reduction != Reduction::Sum || elementCount(node.shape) > 1) return kNoNode;
    const Node& terms = graph[node.inputs[0]];
    const auto* op = terms.as<op::Map>();
    return op != nullptr && op->function == Function::Multiply && terms.inputs[0] == terms.inputs[1]
               ? terms.inputs[0]
               : kNoNode;
}

}  // namespace

Program lookUpOneHots(const Program& program) {
    return rewritten(program, [](NodeId, const Node& node, const Rewritten& done) -> Tensor {
        const auto* op = node.as<op::Matmul>();
        const Tensor lists =
            op != nullptr && !op->transposeRight ? indexListsOf(done[node.inputs[0]]) : Tensor();
        if (!lists) return {};
        const Tensor factors = furtherOutput(lists, 1), right = done[node.inputs[1]];
        return op->transposeLeft
                   ? scatterAdd(lists, factors, right, node.shape[0])
                   : sparseAffine(lists, factors, right, constant(*right.graph, {0}, {node.shape[1]}));
    });
}

Program keepGradientsSparse(const Program& program) {
    const Graph& graph = *program.graph;
    std::map<NodeId, Tensor> touched;
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (updatesRowsOfAScatter(graph, graph[id])) touched[graph[id].inputs[0]] = {};
    }
    Program result = rewritten(program, [&](NodeId, const Node& node, const Rewritten& done) -> Tensor {
        const auto rowsOf = [&](NodeId scatter) { return touched[scatter] = touchedRowsOf(done[scatter]); };
        if (const NodeId squared = squaredBy(graph, node); touched.contains(squared))
            return furtherOutput(rowsOf(squared), 2);
        if (!updatesRowsOfAScatter(graph, node)) return {};
        std::vector<Tensor> inputs = permuted(done, node.inputs);
        inputs.front() = rowsOf(node.inputs[0]);
        inputs.push_back(furtherOutput(inputs.front(), 1));
        return inputs.front().graph->add(node.op, inputs, node.shape);
    });
    for (const auto& [name, gradient] : program.gradients) {
        if (const auto found = touched.find(gradient.id); found != touched.end() && found->second)
            result.gradients[name] = found->second;
    }
    return result;
}

}  // namespace espalier::cpu
