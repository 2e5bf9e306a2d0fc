// Decides which values of a network the C export stores. Each stored value is a stage: one loop nest, in
// which all that nothing else needs is computed on the way. So a convolution, its activation and its pooling
// are one.
#pragma once

#include "core/graph/program.h"

namespace espalier {

/// For one sample, with only the composites that the C export prints, and with padding apart from
/// convolutions.
Program boundForC(const Program& program);

enum class Element { Float, Int8, Int32 };

constexpr int kNoAxis = -1;

struct StagedNode {
    bool isLive = false;
    /// It follows from the weights alone, and lies in flash.
    bool isFixed = false;
    /// 0, 1, 2, ...
    bool isCount = false;
    bool isStored = false;
    /// It is stored in the order of its axes. Others have their rows first and their channels last.
    bool isPlain = false;
    /// The smallest type that holds it.
    Element element = Element::Float;
    /// That along which convolutions advance: the height of a picture, or the steps of a signal.
    int rowAxis = kNoAxis;
    /// For an activation between two tensors of levels, which is looked up in a table: the first of those.
    NodeId tableIndex = kNoNode;
};

struct Stage {
    NodeId node;
    /// It is computed a row at a time. A sum over rows takes them from its operand.
    int64_t rows = 1;
    bool sumsRows = false;
    /// From the slowest to the fastest.
    Axes order;
    int64_t elements, elementBytes;
};

struct Staging {
    explicit Staging(const Program& bound);

    const Graph& graph;
    std::vector<StagedNode> nodes;
    /// Each comes after those that it reads.
    std::vector<Stage> stages;
    std::map<NodeId, size_t> stageOf;
};

bool isView(const Node& node);
/// Whether a reshape only adds or drops axes of length 1.
bool keepsAxes(const Shape& from, const Shape& to);
/// The axis of an operand that runs with one of the node's, or kNoAxis.
int operandAxis(const Graph& graph, NodeId id, size_t operand, int axis);

}  // namespace espalier
