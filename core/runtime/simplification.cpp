// Differentiation writes the gradient of a value that has several readers as a long sum. Where its terms
// are slices put back among zeros, or the same weights' gradients at each step of a sequence, one node does.
#include <algorithm>

#include "core/graph/ops.h"
#include "core/runtime/compiler.h"
#include "core/runtime/rewriting.h"

namespace espalier {
namespace {

bool isAddition(const Node& node) {
    const auto* op = node.as<op::Map>();
    return op != nullptr && op->function == Function::Add;
}

/// Pads that cover their axis once are a concatenation.
Tensor joinedPads(std::vector<Tensor> terms, const Shape& shape) {
    const auto padOf = [](Tensor term) { return term.node().as<op::Pad>(); };
    if (!std::ranges::all_of(terms, padOf)) return {};
    std::ranges::sort(terms, {}, [&](Tensor term) { return padOf(term)->start; });
    const int axis = padOf(terms.front())->axis;
    std::vector<Tensor> parts;
    int64_t covered = 0;
    for (const Tensor term : terms) {
        if (*padOf(term) != op::Pad{axis, covered, 1} || term.shape() != shape) return {};
        covered += parts.emplace_back(term.input(0)).shape()[axis];
    }
    return covered == shape[axis] ? concat(parts, axis) : Tensor();
}

/// Shallow products spend their time on their results, so they are stacked into a deep one.
Tensor stackedProducts(const std::vector<Tensor>& terms, const Shape& shape) {
    constexpr op::Matmul kOverRows{.transposeLeft = true};
    if (shape.size() != 2 || terms.size() < 3) return {};
    std::vector<Tensor> lefts;
    std::vector<Tensor> rights;
    for (const Tensor term : terms) {
        const auto* op = term.node().as<op::Matmul>();
        if (op == nullptr || *op != kOverRows || term.shape() != shape) return {};
        const Tensor left = lefts.emplace_back(term.input(0));
        const Tensor right = rights.emplace_back(term.input(1));
        if (elementCount(left.shape()) + elementCount(right.shape()) > 2 * elementCount(shape)) return {};
    }
    return matmul(concat(lefts, 0), concat(rights, 0), kOverRows);
}

Tensor sliceOfSlice(const op::Slice& outer, Tensor x, const Shape& shape) {
    const auto* inner = x.node().as<op::Slice>();
    if (inner == nullptr || inner->axis != outer.axis) return {};
    return slice(x.input(0), outer.axis, inner->start + outer.start * inner->step, shape[outer.axis],
                 outer.step * inner->step);
}

/// By node: it is an addition whose one use is as a term of a longer sum.
std::vector<bool> partialSums(const Program& program) {
    const Graph& graph = *program.graph;
    const std::vector<bool> live = graph.ancestors(program.roots());
    std::vector<int> uses(graph.size());
    std::vector<bool> partial(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        if (!live[id]) continue;
        for (const NodeId input : graph[id].inputs)
            partial[input] = ++uses[input] == 1 && isAddition(graph[id]) && isAddition(graph[input]);
    }
    for (const NodeId root : program.roots()) partial[root] = false;
    return partial;
}

}  // namespace

Program simplify(const Program& program) {
    const Graph& graph = *program.graph;
    const std::vector<bool> partial = partialSums(program);
    return rewritten(program, [&](NodeId id, const Node& node, const Rewritten& done) -> Tensor {
        if (const auto* op = node.as<op::Slice>()) return sliceOfSlice(*op, done[node.inputs[0]], node.shape);
        if (!isAddition(node) || partial[id]) return {};
        std::vector<Tensor> terms;
        for (std::vector<NodeId> pending = node.inputs; !pending.empty();) {
            const NodeId term = pending.back();
            pending.pop_back();
            if (partial[term]) {
                pending.insert(pending.end(), graph[term].inputs.begin(), graph[term].inputs.end());
            } else {
                terms.push_back(done[term]);
            }
        }
        const Tensor joined = joinedPads(terms, node.shape);
        return joined ? joined : stackedProducts(terms, node.shape);
    });
}

}  // namespace espalier
