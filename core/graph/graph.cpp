#include "core/graph/graph.h"

#include <algorithm>
#include <bit>

#include "core/base/random.h"

namespace espalier {
namespace {

uint64_t hashOf(const Node& node) {
    uint64_t hash = node.op.index();
    for (const NodeId input : node.inputs) hash = mix(hash, input);
    for (const int64_t length : node.shape) hash = mix(hash, length);
    if (const auto* input = node.as<op::Input>()) return mix(hash, hashBytes(input->name));
    if (const auto* state = node.as<op::State>()) return mix(hash, hashBytes(state->name));
    if (const auto* random = node.as<op::Random>()) return mix(hash, random->stream);
    if (const auto* constant = node.as<op::Constant>()) {
        return mix(hash, std::bit_cast<uint64_t>(constant->values.front()));
    }
    return hash;
}

}  // namespace

Tensor Graph::add(Node node) {
    elementCount(node.shape);  // Refuses impossible sizes before anything multiplies them.
    const uint64_t hash = hashOf(node);
    for (auto [found, end] = byHash_.equal_range(hash); found != end; ++found) {
        const Node& other = nodes_[found->second];
        if (other.inputs == node.inputs && other.shape == node.shape && other.op == node.op) {
            return tensor(found->second);
        }
    }
    node.layer = layer_;
    byHash_.emplace(hash, size());
    nodes_.push_back(std::move(node));
    return tensor(size() - 1);
}

Tensor Graph::add(Op op, const std::vector<Tensor>& inputs, Shape shape) {
    Node node{.op = std::move(op), .shape = std::move(shape)};
    for (const Tensor input : inputs) node.inputs.push_back(input.id);
    return add(std::move(node));
}

bool Graph::expands(NodeId id, std::span<const CompositeKind> kept) const {
    const Node& node = nodes_[id];
    if (node.expansion == kNoNode) return false;
    const Node& whole = node.as<op::Output>() != nullptr ? nodes_[node.inputs[0]] : node;
    return std::ranges::count(kept, whole.as<op::Composite>()->kind) == 0;
}

std::vector<bool> Graph::ancestors(const std::vector<NodeId>& roots,
                                   std::span<const CompositeKind> kept) const {
    std::vector<bool> marked(size());
    for (const NodeId root : roots) marked[root] = true;
    for (NodeId id = size() - 1; id >= 0; --id) {
        if (!marked[id]) continue;
        if (expands(id, kept)) {
            marked[nodes_[id].expansion] = true;
        } else {
            for (const NodeId input : nodes_[id].inputs) marked[input] = true;
        }
    }
    return marked;
}

}  // namespace espalier
