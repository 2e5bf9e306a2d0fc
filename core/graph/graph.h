// A graph of operations, in which every node comes after its inputs, and a handle to one node.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "core/graph/dtype.h"
#include "core/graph/op.h"

namespace espalier {

using NodeId = int;
constexpr NodeId kNoNode = -1;
constexpr int kNoLayer = -1;

struct Node {
    Op op;
    std::vector<NodeId> inputs;
    Shape shape;
    DType type = DType::Float32;
    /// For a composite and its further outputs: the node that computes the same value from primitives. In a
    /// bound program, only the composites that the backend keeps are left, and they have none.
    NodeId expansion = kNoNode;
    /// The layer that made it, as an index into the project's network.
    int layer = kNoLayer;

    template <class T>
    const T* as() const {
        return std::get_if<T>(&op);
    }
};

class Graph;

/// Valid while its graph stays where it is. The default value means "none".
struct Tensor {
    Graph* graph = nullptr;
    NodeId id = kNoNode;

    const Node& node() const;
    const Shape& shape() const { return node().shape; }
    int rank() const { return static_cast<int>(shape().size()); }
    Tensor input(size_t index) const { return {graph, node().inputs[index]}; }
    explicit operator bool() const { return graph != nullptr; }
};

class Graph {
public:
    /// Returns an equal node instead if there is one, so nothing is computed twice.
    Tensor add(Node node);
    Tensor add(Op op, const std::vector<Tensor>& inputs, Shape shape);

    const Node& operator[](NodeId id) const { return nodes_[id]; }
    Tensor tensor(NodeId id) { return {this, id}; }
    NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

    /// Nodes added from now on belong to this layer.
    void setLayer(int layer) { layer_ = layer; }

    /// Whether the node stands for its expansion, for a reader that keeps these composites whole.
    bool expands(NodeId id, std::span<const CompositeKind> kept) const;
    /// Marks what `roots` are computed from.
    std::vector<bool> ancestors(const std::vector<NodeId>& roots,
                                std::span<const CompositeKind> kept = {}) const;

private:
    // A deque, so that references to shapes survive while more nodes are added.
    std::deque<Node> nodes_;
    std::unordered_multimap<uint64_t, NodeId> byHash_;
    int layer_ = kNoLayer;
};

inline const Node& Tensor::node() const { return (*graph)[id]; }

}  // namespace espalier
