// The layout pass. Each value is held in whichever order of axes its producer likes, and a permute
// is made only when a consumer insists on another. Permutes thus pass through element-wise
// operations and reductions, and opposite ones never appear.
#include <algorithm>

#include "core/graph/composites.h"
#include "core/graph/ops.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

Axes imageOrder() { return {0, 2, 3, 1}; }

/// `tensor` is the original value with its axes in `order`.
struct LaidOut {
    Tensor tensor;
    Axes order;

    bool reordered() const { return !std::ranges::is_sorted(order); }
};

class LayoutPass {
public:
    LayoutPass(const Graph& source, Graph& graph) : source_(source), graph_(graph), laidOut_(source.size()) {}

    void visit(NodeId id) {
        const Node& node = source_[id];
        graph_.setLayer(node.layer);
        laidOut_[id] = std::visit([&](const auto& op) { return layOut(op, node); }, node.op);
    }

    /// `order` may be longer than the value's rank, as in broadcasting.
    Tensor inOrder(NodeId id, const Axes& order) {
        const auto& [tensor, held] = laidOut_[id];
        if (held == order || (held.size() < order.size() && elementCount(tensor.shape()) == 1)) return tensor;
        if (held.size() < order.size()) {
            return permute(reshape(plain(id), padRank(source_[id].shape, order.size())), order);
        }
        return permute(tensor, permuted(inverse(held), order));
    }

    Tensor plain(NodeId id) { return inOrder(id, allAxes(source_[id].shape.size())); }

private:
    LaidOut layOut(const op::State& op, const Node& node) {
        const Axes order = storageOrder(node.shape.size());
        return {state(graph_, op.name, permuted(node.shape, order)), order};
    }

    LaidOut layOut(const op::Map& op, const Node& node) {
        const Axes order = commonOrder(node);
        std::vector<Tensor> operands;
        operands.reserve(node.inputs.size());
        for (const NodeId input : node.inputs) operands.push_back(inOrder(input, order));
        return {broadcast(map(op.function, operands), permuted(node.shape, order)), order};
    }

    LaidOut layOut(const op::Reduce& op, const Node& node) {
        const LaidOut& x = laidOut_[node.inputs[0]];
        return {reduce(op.reduction, x.tensor, permuted(inverse(x.order), op.axes)), x.order};
    }

    LaidOut layOut(const op::Permute& op, const Node& node) {
        const LaidOut& x = laidOut_[node.inputs[0]];
        return {x.tensor, permuted(inverse(op.order), x.order)};
    }

    LaidOut layOut(const op::Reshape&, const Node& node) {
        return {reshape(plain(node.inputs[0]), node.shape), allAxes(node.shape.size())};
    }

    /// Stretching is free in any order, so it takes the one that images have.
    LaidOut layOut(const op::Broadcast&, const Node& node) {
        const Axes order = node.shape.size() == 4 ? imageOrder() : allAxes(node.shape.size());
        return {broadcast(inOrder(node.inputs[0], order), permuted(node.shape, order)), order};
    }

    LaidOut layOut(const op::Matmul& op, const Node& node) {
        if (node.shape.size() > 2)
            return {matmul(plain(node.inputs[0]), plain(node.inputs[1]), op), allAxes(node.shape.size())};
        const LaidOut& left = laidOut_[node.inputs[0]];
        const LaidOut& right = laidOut_[node.inputs[1]];
        const op::Matmul flips{op.transposeLeft != left.reordered(), op.transposeRight != right.reordered()};
        // A product over the rows of its left side is a weight gradient, which is wanted as stored.
        if (op.transposeLeft) {
            return {matmul(right.tensor, left.tensor, {!flips.transposeRight, !flips.transposeLeft}), {1, 0}};
        }
        return {matmul(left.tensor, right.tensor, flips), {0, 1}};
    }

    LaidOut layOut(op::Conv op, const Node& node) {
        std::vector<Axes> orders{imageOrder(), storageOrder(4), imageOrder()};
        const Axes order = orders[static_cast<size_t>(op.result)];
        orders.erase(orders.begin() + static_cast<int>(op.result));
        op.window.channelsLast = true;
        const std::vector sides{inOrder(node.inputs[0], orders[0]), inOrder(node.inputs[1], orders[1])};
        return {graph_.add(op, sides, permuted(node.shape, order)), order};
    }

    LaidOut layOut(op::Composite op, const Node& node) {
        const CompositeDefinition& definition = definitionOf(op.kind);
        const bool hasOneOrder = definition.isElementwise || definition.takesHeadsLast;
        const Axes order = definition.isElementwise    ? commonOrder(node)
                           : definition.takesHeadsLast ? Axes{0, 2, 1, 3}
                                                       : allAxes(node.shape.size());
        std::vector<Tensor> operands;
        operands.reserve(node.inputs.size());
        for (const NodeId input : node.inputs)
            operands.push_back(hasOneOrder ? inOrder(input, order) : plain(input));
        for (Shape& further : op.furtherShapes) further = hasOneOrder ? permuted(further, order) : further;
        return {graph_.add(std::move(op), operands, permuted(node.shape, order)), order};
    }

    LaidOut layOut(const op::Output& op, const Node& node) {
        const LaidOut& whole = laidOut_[node.inputs[0]];
        const auto& composite = *whole.tensor.node().as<op::Composite>();
        return {graph_.add(op, {whole.tensor}, composite.furtherShapes[op.index - 1]),
                whole.reordered() ? whole.order : allAxes(node.shape.size())};
    }

    template <class Other>
    LaidOut layOut(Other op, const Node& node) {
        Axes order = allAxes(node.shape.size());
        if constexpr (requires { op.window.channelsLast; }) {
            op.window.channelsLast = true;
            order = imageOrder();
        } else if constexpr (requires { op.axis; }) {
            order = commonOrder(node);
            op.axis = inverse(order)[op.axis];
        }
        Node result{.op = std::move(op), .shape = permuted(node.shape, order), .type = node.type};
        for (const NodeId input : node.inputs) {
            const bool alike =
                source_[input].type == DType::Float32 && source_[input].shape.size() == order.size();
            result.inputs.push_back((alike ? inOrder(input, order) : plain(input)).id);
        }
        return {graph_.add(std::move(result)), order};
    }

    /// The order of the largest operand; of equal ones, one that has been reordered.
    Axes commonOrder(const Node& node) const {
        Axes order = allAxes(node.shape.size());
        std::pair<int64_t, bool> best{0, false};
        for (const NodeId input : node.inputs) {
            const LaidOut& x = laidOut_[input];
            if (x.order.size() != order.size() || uniformValue(source_[input])) continue;
            const std::pair claim{elementCount(source_[input].shape), x.reordered()};
            if (claim > best) std::tie(best, order) = std::pair{claim, x.order};
        }
        return order;
    }

    const Graph& source_;
    Graph& graph_;
    std::vector<LaidOut> laidOut_;
};

}  // namespace

Axes storageOrder(size_t rank) {
    Axes order = allAxes(rank);
    if (rank < 2) return order;
    std::swap(order[0], order[1]);
    std::rotate(order.begin(), order.begin() + 2, order.end());
    return order;
}

Program chooseLayouts(const Program& program) {
    const Graph& source = *program.graph;
    auto graph = std::make_unique<Graph>();
    LayoutPass pass(source, *graph);
    for (NodeId id = 0; id < source.size(); ++id) pass.visit(id);
    return program.movedTo(std::move(graph), [&](NodeId id, bool shapedLikeState) {
        return shapedLikeState ? pass.inOrder(id, storageOrder(source[id].shape.size())) : pass.plain(id);
    });
}

}  // namespace espalier
