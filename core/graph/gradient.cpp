#include "core/graph/gradient.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

#include "core/graph/composites.h"
#include "core/graph/functions.h"

namespace espalier {
namespace {

/// A node y, the gradient g of its value, and the operand whose gradient is wanted.
struct Site {
    Tensor y, g;
    size_t operand;

    Tensor x() const { return y.input(operand); }
};

/// Undoes broadcasting.
Tensor sumTo(Tensor gradient, const Shape& shape) {
    const Shape padded = padRank(shape, gradient.rank());
    Axes axes = allAxes(padded.size());
    std::erase_if(axes, [&](int axis) { return padded[axis] != 1; });
    return reshape(sum(gradient, axes), shape);
}

Tensor rule(const op::Map& op, const Site& s) {
    const FunctionDefinition& function = definitionOf(op.function);
    if (function.gradient == nullptr) return {};
    const auto operand = [&](int index) { return index < function.arity ? s.y.input(index) : Tensor{}; };
    const Tensor full = function.gradient({operand(0), operand(1), operand(2), s.y, s.g, s.operand});
    return full ? sumTo(full, s.x().shape()) : full;
}

Tensor rule(const op::Reduce& op, const Site& s) {
    if (op.reduction == Reduction::Sum) return broadcast(s.g, s.x().shape());
    const Tensor winners = equal(s.x(), s.y);
    return winners * (s.g / sum(winners, op.axes));
}

Tensor rule(const op::Broadcast&, const Site& s) { return sumTo(s.g, s.x().shape()); }
Tensor rule(const op::Reshape&, const Site& s) { return reshape(s.g, s.x().shape()); }
Tensor rule(const op::Permute& op, const Site& s) { return permute(s.g, inverse(op.order)); }

Tensor rule(const op::Slice& op, const Site& s) {
    return pad(s.g, op.axis, op.start, s.x().shape()[op.axis], op.step);
}

Tensor rule(const op::Pad& op, const Site& s) {
    return slice(s.g, op.axis, op.start, s.x().shape()[op.axis], op.step);
}

Tensor rule(const op::Concat& op, const Site& s) {
    int64_t start = 0;
    for (size_t index = 0; index < s.operand; ++index) start += s.y.input(index).shape()[op.axis];
    return slice(s.g, op.axis, start, s.x().shape()[op.axis]);
}

Tensor rule(const op::Matmul& op, const Site& s) {
    const Tensor a = s.y.input(0);
    const Tensor b = s.y.input(1);
    const bool flipA = op.transposeLeft, flipB = op.transposeRight;
    if (s.operand == 0) return flipA ? matmul(b, s.g, {flipB, true}) : matmul(s.g, b, {false, !flipB});
    return flipB ? matmul(s.g, a, {true, flipA}) : matmul(a, s.g, {!flipA, false});
}

/// A convolution is linear in each side, so an operand's gradient is that side, computed from g and the other
/// operand.
Tensor rule(const op::Conv& op, const Site& s) {
    using enum op::ConvSide;
    const Tensor a = s.y.input(0), b = s.y.input(1);
    const auto side = [&](op::ConvSide result, Tensor first, Tensor second) {
        return s.g.graph->add(op::Conv{result, op.window}, {first, second}, s.x().shape());
    };
    const bool isFirst = s.operand == 0;
    if (op.result == Output) return isFirst ? side(Image, b, s.g) : side(Weight, a, s.g);
    if (op.result == Image) return isFirst ? side(Weight, s.g, b) : side(Output, s.g, a);
    return isFirst ? side(Image, s.g, b) : side(Output, a, s.g);
}

Tensor rule(const op::MaxPool& op, const Site& s) {
    return s.g.graph->add(op::MaxPoolGradient{op.window}, {s.x(), s.g}, s.x().shape());
}

Tensor factorsOf(Tensor y, size_t index) {
    return y.node().inputs.size() > index ? y.input(index) : Tensor();
}

/// Factors are data, so they get no gradient.
Tensor rule(const op::SparseAffine& op, const Site& s) {
    using enum op::SparseAffine::Activation;
    Tensor g = s.g;
    if (op.activation == Crelu || op.activation == Screlu) g = map(Function::Gate, {g, 1 - s.y});
    if (op.activation != None)
        g = op.activation == Screlu ? g * (sqrt(s.y) * 2) : map(Function::Gate, {g, s.y});
    if (s.operand == 1) return scatterAdd(s.y.input(0), factorsOf(s.y, 3), g, s.x().shape()[0]);
    return s.operand == 2 ? sumTo(g, s.x().shape()) : Tensor();
}

Tensor rule(const op::ScatterAdd&, const Site& s) {
    if (s.operand != 1) return {};
    return sparseAffine(s.y.input(0), factorsOf(s.y, 2), s.g, broadcast(scalar(s.g, 0), {s.g.shape()[1]}));
}

Tensor rule(const op::Composite& op, const Site& s) {
    return definitionOf(op.kind).gradient(s.y, s.g, s.operand);
}

/// Leaves and ops on indices never get here, and nothing differentiates a gradient of pooling.
template <class Other>
Tensor rule(const Other&, const Site&) {
    throw std::logic_error("an operation with no gradient rule lies between a parameter and the loss");
}

/// By node. Differentiation takes the latest first, as all its readers come after it.
using Gradients = std::map<NodeId, Tensor>;

void accumulate(Gradients& found, NodeId id, Tensor part) {
    if (!part) return;
    Tensor& total = found[id];
    total = total ? total + part : part;
}

class Differentiator {
public:
    Differentiator(Tensor loss, const std::vector<Tensor>& variables)
        : graph_(*loss.graph), varies_(graph_.size()) {
        for (const Tensor variable : variables) varies_[variable.id] = true;
        for (NodeId id = 0; id <= loss.id; ++id) {
            if (std::ranges::any_of(graph_[id].inputs, [&](NodeId input) { return varies_[input]; }))
                varies_[id] = true;
        }
    }

    /// Of all nodes that `start` is computed from, given its own.
    Gradients from(NodeId start, Tensor gradient) {
        Gradients found{{start, gradient}};
        for (auto next = found.end(); next != found.begin();) {
            --next;
            passOn(graph_.tensor(next->first), next->second, found);
        }
        return found;
    }

private:
    void passOn(Tensor y, Tensor gradient, Gradients& found) {
        const Node& node = y.node();
        graph_.setLayer(node.layer);
        const auto* op = node.as<op::Composite>();
        if (op != nullptr && definitionOf(op->kind).gradientKind)
            return passThroughComposite(y, gradient, found);
        if (node.expansion != kNoNode && (op == nullptr || definitionOf(op->kind).gradient == nullptr))
            return accumulate(found, node.expansion, gradient);
        for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
            if (!varies_[node.inputs[operand]]) continue;
            const Site site{y, gradient, operand};
            accumulate(found, node.inputs[operand],
                       std::visit([&](const auto& own) { return rule(own, site); }, node.op));
        }
    }

    /// The gradient is a composite too. Its expansion is the gradient of this one's.
    void passThroughComposite(Tensor y, Tensor gradient, Gradients& found) {
        const Node& node = y.node();
        op::Composite op = *node.as<op::Composite>();
        const CompositeDefinition& definition = definitionOf(op.kind);
        std::vector<Tensor> inputs;
        inputs.reserve(node.inputs.size());
        for (const NodeId input : node.inputs) inputs.push_back(graph_.tensor(input));
        const Gradients within = from(node.expansion, gradient);
        graph_.setLayer(node.layer);
        std::vector<Tensor> expansions;
        for (const Tensor own :
             standIns({inputs.begin(), inputs.begin() + static_cast<int>(definition.differentiable)}))
            expansions.push_back(within.contains(own.id) ? within.at(own.id)
                                                         : broadcast(scalar(y, 0), own.shape()));

        for (size_t index = 0; index < op.furtherShapes.size(); ++index)
            inputs.push_back(graph_.add(op::Output{index + 1}, {y}, op.furtherShapes[index]));
        inputs.push_back(gradient);
        op.kind = definition.gradientKind.value_or(op.kind);
        op.furtherShapes.clear();
        const std::vector<Tensor> parts = composite(std::move(op), inputs, expansions);
        for (size_t operand = 0; operand < parts.size(); ++operand) {
            if (varies_[inputs[operand].id]) accumulate(found, inputs[operand].id, parts[operand]);
        }
    }

    Graph& graph_;
    std::vector<bool> varies_;
};

}  // namespace

std::vector<Tensor> gradients(Tensor loss, const std::vector<Tensor>& variables) {
    Gradients found = Differentiator(loss, variables).from(loss.id, broadcast(scalar(loss, 1), loss.shape()));
    loss.graph->setLayer(kNoLayer);
    std::vector<Tensor> result;
    result.reserve(variables.size());
    for (const Tensor variable : variables) result.push_back(found[variable.id]);
    return result;
}

}  // namespace espalier
