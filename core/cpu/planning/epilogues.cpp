// Follows each product through the operations that alone read it, and takes them in for as long as it can.
#include <algorithm>
#include <cmath>

#include "core/cpu/planning/passes.h"
#include "core/graph/ops.h"
#include "core/runtime/compiler.h"
#include "core/runtime/rewriting.h"

namespace espalier::cpu {
namespace {

/// A product, with what it has taken in so far. Its tensors are of the new graph.
struct GrowingProduct {
    Op op;
    Shape shape;
    Tensor samples, weights;
    bool hasFixedWeights;
    Tensor bias, addend;
    ProductExtras extras;

    /// As one value for each column; none if it is not that.
    Tensor perColumn(Tensor x) const {
        const int64_t count = elementCount(x.shape());
        if (count > 1 && (count != shape.back() || x.shape().back() != count)) return {};
        return broadcast(reshape(x, {count}), {shape.back()});
    }

    bool add(Tensor term) {
        if (const Tensor column = perColumn(term)) {
            bias = bias ? bias + column : column;
        } else if (!addend && elementCount(term.shape()) == elementCount(shape)) {
            addend = reshape(term, shape);
        } else {
            return false;
        }
        return true;
    }

    bool scale(Tensor by) {
        const Tensor factor = perColumn(by);
        if (!factor || !hasFixedWeights || addend) return false;
        const auto* product = std::get_if<op::Matmul>(&op);
        weights =
            weights *
            (product != nullptr && product->transposeRight ? reshape(factor, {shape.back(), 1}) : factor);
        if (bias) bias = bias * factor;
        return true;
    }

    bool clamp(std::optional<double> least, std::optional<double> most) {
        if (!least || !most || !(*least <= *most)) return false;
        for (float* bound : {&extras.least, &extras.most})
            *bound = std::clamp(*bound, static_cast<float>(*least), static_cast<float>(*most));
        return true;
    }

    Tensor build() {
        extras.addsBias = static_cast<bool>(bias);
        extras.addsTensor = static_cast<bool>(addend);
        (std::holds_alternative<op::Conv>(op) ? std::get<op::Conv>(op).extras
                                              : std::get<op::Matmul>(op).extras) = extras;
        std::vector inputs{samples, weights, bias, addend};
        std::erase_if(inputs, [](Tensor input) { return !input; });
        return samples.graph->add(op, inputs, shape);
    }
};

class EpilogueFuser {
public:
    explicit EpilogueFuser(const Program& program)
        : graph_(*program.graph), fixed_(fixedNodes(program)), uses_(graph_.size()) {
        const std::vector<bool> live = graph_.ancestors(program.roots());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            for (const NodeId input : graph_[id].inputs) uses_[input] += live[id] ? 1 : 0;
        }
        for (const NodeId root : program.roots()) ++uses_[root];
    }

    Tensor operator()(NodeId id, const Node& node, const Rewritten& done) {
        if (canGrow(node)) {
            growing_[id] = {.op = node.op,
                            .shape = node.shape,
                            .samples = done[node.inputs[0]],
                            .weights = done[node.inputs[1]],
                            .hasFixedWeights = fixed_[node.inputs[1]]};
        }
        for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
            const auto found = growing_.find(node.inputs[operand]);
            if (found == growing_.end() || uses_[found->first] > 1) continue;
            GrowingProduct product = found->second;
            if (takesIn(product, node, operand, done)) return (growing_[id] = product).build();
        }
        return {};
    }

private:
    /// A product with a vector becomes a fused kernel, and a gradient of weights is summed over slices.
    bool canGrow(const Node& node) const {
        if (const auto* op = node.as<op::Conv>()) return op->result == op::ConvSide::Output;
        const auto* op = node.as<op::Matmul>();
        return op != nullptr && !op->transposeLeft && node.shape.size() == 2 && node.shape[1] > 1 &&
               graph_[node.inputs[0]].shape[1] > 1;
    }

    bool takesIn(GrowingProduct& product, const Node& node, size_t operand, const Rewritten& done) const {
        if (node.as<op::Reshape>() != nullptr)
            return !node.shape.empty() && node.shape.back() == product.shape.back();
        const auto* op = node.as<op::Map>();
        if (op == nullptr || node.shape != graph_[node.inputs[operand]].shape) return false;
        const NodeId other = node.inputs[operand == 0 ? node.inputs.size() - 1 : 0];
        const std::optional<double> bound = uniformValue(graph_[other]);
        const bool isLinear = !product.extras.clamps();
        switch (op->function) {
        case Function::Add:
            return isLinear && product.add(done[other]);
        case Function::Subtract:
            return isLinear && operand == 0 && product.perColumn(done[other]) && product.add(-done[other]);
        case Function::Multiply:
            return isLinear && fixed_[other] && product.scale(done[other]);
        case Function::Relu:
            return product.clamp(0, INFINITY);
        case Function::Max:
            return product.clamp(bound, INFINITY);
        case Function::Min:
            return product.clamp(-INFINITY, bound);
        case Function::Clamp:
            return operand == 0 && product.clamp(uniformValue(graph_[node.inputs[1]]), bound);
        default:
            return false;
        }
    }

    const Graph& graph_;
    std::vector<bool> fixed_;
    std::vector<int> uses_;
    std::map<NodeId, GrowingProduct> growing_;
};

}  // namespace

Program fuseEpilogues(const Program& program) { return rewritten(program, EpilogueFuser(program)); }

}  // namespace espalier::cpu
