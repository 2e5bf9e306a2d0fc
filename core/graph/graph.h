// A graph of operations, in which every node comes after its inputs, and a handle to one node.
#pragma once

#include <deque>
#include <unordered_map>

#include "core/graph/op.h"

namespace espalier {

using NodeId = int;
constexpr NodeId kNoNode = -1;
constexpr int kNoLayer = -1;

/// Real is the backend's floating-point type; Index is a 32-bit integer.
enum class ElementType { Real, Index };

struct Node {
    Op op;
    std::vector<NodeId> inputs;
    Shape shape;
    ElementType type = ElementType::Real;
    /// For a composite, the node that computes the same value from primitives.
    NodeId expansion = kNoNode;
    /// The layer that made it, as a place in the project's network.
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
    Tensor input(size_t place) const { return {graph, node().inputs[place]}; }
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

    /// Marks what `roots` are computed from, with composites expanded.
    std::vector<bool> ancestors(const std::vector<NodeId>& roots) const;

private:
    // A deque, so that references to shapes survive while more nodes are added.
    std::deque<Node> nodes_;
    std::unordered_multimap<uint64_t, NodeId> byHash_;
    int layer_ = kNoLayer;
};

inline const Node& Tensor::node() const { return (*graph)[id]; }

}  // namespace espalier
