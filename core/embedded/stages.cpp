#include "core/embedded/stages.h"

#include <algorithm>
#include <ranges>

#include "core/base/random.h"
#include "core/graph/functions.h"
#include "core/graph/integers.h"
#include "core/runtime/compiler.h"
#include "core/runtime/rewriting.h"

namespace espalier {
namespace {

bool isKind(const Node& node, CompositeKind kind) {
    const auto* op = node.as<op::Composite>();
    return op != nullptr && op->kind == kind;
}

bool isRecurrence(const Node& node) {
    return isKind(node, CompositeKind::Lstm) || isKind(node, CompositeKind::Gru);
}

bool isElementwise(const Node& node) {
    return node.as<op::Map>() != nullptr || node.as<op::Cast>() != nullptr ||
           node.as<op::Broadcast>() != nullptr ||
           (node.as<op::Composite>() != nullptr && !isRecurrence(node));
}

/// Whether it reads each value of its operands several times.
bool contracts(const Node& node) {
    if (const auto* pool = node.as<op::MaxPool>())
        return pool->window.span(0) > pool->window.stride[0] || pool->window.span(1) > pool->window.stride[1];
    return node.as<op::Conv>() != nullptr || node.as<op::Matmul>() != nullptr ||
           node.as<op::SparseAffine>() != nullptr || isRecurrence(node);
}

Axes longAxes(const Shape& shape) {
    Axes axes = allAxes(shape.size());
    std::erase_if(axes, [&](int axis) { return shape[axis] == 1; });
    return axes;
}

/// How a node is read by the stages after it.
struct Reads {
    /// Equal for readers that want the same element at the same moment.
    std::optional<uint64_t> path;
    bool areSeveral = false, areContracted = false, areFlat = false;

    void add(const Reads& other) {
        areSeveral = areSeveral || other.areSeveral || (path && path != other.path);
        areContracted = areContracted || other.areContracted;
        areFlat = areFlat || other.areFlat;
        path = other.path;
    }
};

class Stager {
public:
    Stager(const Program& bound, Staging& staging)
        : graph_(staging.graph),
          staging_(staging),
          nodes_(staging.nodes),
          costs_(graph_.size()),
          arguments_(graph_.size(), kNoNode),
          bounds_(graph_.size()) {
        for (NodeId id = 0; id < graph_.size(); ++id) classify(id);
        for (const NodeId root : bound.roots())
            nodes_[root].isLive = nodes_[root].isStored = nodes_[root].isPlain = true;
        for (NodeId id = graph_.size() - 1; id >= 0; --id) {
            for (const NodeId input : nodes_[id].isLive ? operandsOf(id) : std::vector<NodeId>())
                nodes_[input].isLive = true;
        }
        findRowAxes();
        chooseStored();
        listStages();
    }

private:
    std::vector<NodeId> operandsOf(NodeId id) const {
        if (nodes_[id].isFixed) return {};
        return nodes_[id].tableIndex != kNoNode ? std::vector{nodes_[id].tableIndex} : graph_[id].inputs;
    }

    void classify(NodeId id) {
        constexpr int kDear = 1000;
        const Node& node = graph_[id];
        StagedNode& own = nodes_[id];
        if (const auto* op = node.as<op::Constant>())
            own.isCount =
                op->values.size() > 3 && longAxes(node.shape).size() == 1 &&
                std::ranges::equal(op->values, std::views::iota(0, static_cast<int>(op->values.size())));
        own.isFixed = !own.isCount && node.as<op::Input>() == nullptr &&
                      node.as<op::Broadcast>() == nullptr && node.as<op::Composite>() == nullptr &&
                      std::ranges::all_of(node.inputs, [&](NodeId input) { return nodes_[input].isFixed; });
        if (own.isFixed) return;
        const auto* map = node.as<op::Map>();
        costs_[id] = map != nullptr ? definitionOf(map->function).cost
                     : node.inputs.empty() || isView(node) || node.as<op::Cast>() != nullptr ? 0
                                                                                             : kDear;
        std::set<NodeId> arguments;
        for (const NodeId input : node.inputs) {
            if (elementCount(graph_[input].shape) > 1)
                costs_[id] = std::min(kDear, costs_[id] + costs_[input]);
            if (!uniformValue(graph_[input])) arguments.insert(arguments_[input]);
        }
        if (isKind(node, CompositeKind::Dequantise) && nodes_[node.inputs[0]].element == Element::Int8 &&
            uniformValue(graph_[node.inputs[1]]))
            arguments_[id] = node.inputs[0];
        if (map != nullptr && arguments.size() == 1 && *arguments.begin() != kNoNode &&
            graph_[*arguments.begin()].shape == node.shape)
            arguments_[id] = *arguments.begin();
        if (isKind(node, CompositeKind::Quantise)) own.tableIndex = arguments_[node.inputs[0]];
        findElement(id);
    }

    /// Integers begin where a value is quantised, and end where it is dequantised.
    void findElement(NodeId id) {
        constexpr std::array<double, 2> kLevels{INT8_MIN, INT8_MAX}, kWide{INT32_MIN, INT32_MAX};
        const Node& node = graph_[id];
        if (node.type == DType::Int32) nodes_[id].element = Element::Int32;
        if (isKind(node, CompositeKind::Quantise) || isKind(node, CompositeKind::Rescale))
            bounds_[id] = kLevels;
        const auto* map = node.as<op::Map>();
        const size_t data = map != nullptr && map->function == Function::Select ? 1 : 0;
        if (node.as<op::Composite>() == nullptr && data < node.inputs.size() && bounds_[node.inputs[data]]) {
            std::array<double, 2> bounds = bounds_[node.inputs[data]].value_or(kWide);
            const auto* reduce = node.as<op::Reduce>();
            const std::optional<double> other = uniformValue(graph_[node.inputs.back()]);
            if (map != nullptr && other &&
                (map->function == Function::Add || map->function == Function::Subtract)) {
                for (double& end : bounds) end += map->function == Function::Add ? *other : -*other;
            } else if ((map != nullptr && data == 0) || node.as<op::Conv>() != nullptr ||
                       node.as<op::Matmul>() != nullptr ||
                       (reduce != nullptr && reduce->reduction == Reduction::Sum)) {
                bounds = kWide;
            }
            bounds_[id] = bounds;
        }
        if (const auto& bounds = bounds_[id])
            nodes_[id].element =
                bounds->front() >= INT8_MIN && bounds->back() <= INT8_MAX ? Element::Int8 : Element::Int32;
    }

    void findRowAxes() {
        for (NodeId id = graph_.size() - 1; id >= 0; --id) {
            const Node& node = graph_[id];
            if (node.as<op::Conv>() != nullptr || node.as<op::MaxPool>() != nullptr)
                nodes_[id].rowAxis = node.shape[2] > 1 ? 2 : node.shape[3] > 1 ? 3 : kNoAxis;
            for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
                if (int& axis = nodes_[node.inputs[operand]].rowAxis;
                    axis == kNoAxis && nodes_[id].rowAxis != kNoAxis)
                    axis = operandAxis(graph_, id, operand, nodes_[id].rowAxis);
            }
        }
        for (NodeId id = 0; id < graph_.size(); ++id) {
            const Node& node = graph_[id];
            for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
                const StagedNode& input = nodes_[node.inputs[operand]];
                for (const int axis : longAxes(node.shape)) {
                    if (nodes_[id].rowAxis == kNoAxis && !input.isFixed && input.rowAxis != kNoAxis &&
                        operandAxis(graph_, id, operand, axis) == input.rowAxis)
                        nodes_[id].rowAxis = axis;
                }
            }
        }
    }

    bool mustBeStored(NodeId id, const Reads& reads) const {
        constexpr int kCheap = 12;
        const Node& node = graph_[id];
        if (node.inputs.empty() || isView(node)) return false;
        if (node.as<op::Reduce>() != nullptr || isRecurrence(node) || reads.areContracted) return true;
        // These are computed again for each reader, so that the input needs no copy and levels stay levels.
        if ((costs_[id] <= kCheap && elementCount(node.shape) > 1) || isKind(node, CompositeKind::Dequantise))
            return false;
        return reads.areSeveral || (reads.areFlat && nodes_[id].rowAxis != kNoAxis);
    }

    void chooseStored() {
        std::vector<Reads> all(graph_.size());
        for (NodeId id = graph_.size() - 1; id >= 0; --id) {
            const Node& node = graph_[id];
            StagedNode& own = nodes_[id];
            if (!own.isLive || own.isFixed) continue;
            own.isStored = own.isStored || mustBeStored(id, all[id]);
            own.isPlain = own.isPlain || all[id].areFlat || own.rowAxis == kNoAxis;
            const Reads mine = own.isStored ? Reads{.path = mix(0, id)} : all[id];
            for (const NodeId input : operandsOf(id)) {
                const Shape& shape = graph_[input].shape;
                Reads reads = mine;
                if (!isElementwise(node) || shape != node.shape) reads.path = mix(mine.path.value_or(0), id);
                reads.areSeveral =
                    mine.areSeveral || ((isElementwise(node) || node.as<op::OneHot>() != nullptr) &&
                                        elementCount(shape) < elementCount(node.shape));
                reads.areContracted = contracts(node) || (isView(node) && mine.areContracted);
                reads.areFlat =
                    node.as<op::Reshape>() != nullptr && (mine.areFlat || !keepsAxes(shape, node.shape));
                all[input].add(reads);
                if (isRecurrence(node) && !nodes_[input].isFixed)
                    nodes_[input].isStored = nodes_[input].isPlain = true;
            }
            if (isRecurrence(node)) std::tie(own.isPlain, own.rowAxis) = std::pair(true, kNoAxis);
        }
    }

    Stage stageFor(NodeId id) const {
        const Node& node = graph_[id];
        const StagedNode& own = nodes_[id];
        Stage stage{.node = id,
                    .order = allAxes(node.shape.size()),
                    .elements = elementCount(node.shape),
                    .elementBytes = own.element == Element::Int8 ? 1 : 4};
        if (own.rowAxis != kNoAxis) stage.rows = node.shape[own.rowAxis];
        if (!own.isPlain) {
            if (node.shape.size() == 4 && own.rowAxis > 1) stage.order = {0, 2, 3, 1};
            std::ranges::stable_partition(stage.order, [&](int axis) { return axis == own.rowAxis; });
        }
        if (const auto* op = node.as<op::Reduce>(); op != nullptr && own.rowAxis == kNoAxis) {
            const int axis = nodes_[node.inputs[0]].rowAxis;
            stage.sumsRows = std::ranges::count(op->axes, axis) > 0;
            if (stage.sumsRows) stage.rows = graph_[node.inputs[0]].shape[axis];
        }
        return stage;
    }

    /// Small values that need no large one, such as lengths, come first, where they part no stages that could
    /// share rows.
    void listStages() {
        constexpr int64_t kSmall = 16;
        std::vector<bool> isLate(graph_.size());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            isLate[id] = (nodes_[id].isStored && elementCount(graph_[id].shape) > kSmall) ||
                         std::ranges::any_of(graph_[id].inputs, [&](NodeId input) { return isLate[input]; });
            if (nodes_[id].isStored) staging_.stages.push_back(stageFor(id));
        }
        std::ranges::stable_partition(staging_.stages,
                                      [&](const Stage& stage) { return !isLate[stage.node]; });
        for (size_t index = 0; const Stage& stage : staging_.stages) staging_.stageOf[stage.node] = index++;
    }

    const Graph& graph_;
    Staging& staging_;
    std::vector<StagedNode>& nodes_;
    /// Of working an element out from the inputs alone.
    std::vector<int> costs_;
    /// For an element-wise function of one tensor of levels.
    std::vector<NodeId> arguments_;
    /// For integers.
    std::vector<std::optional<std::array<double, 2>>> bounds_;
};

}  // namespace

Program boundForC(const Program& program) {
    using enum CompositeKind;
    constexpr std::array kPrinted{Lstm, Gru, Quantise, Dequantise, Rescale};
    return rewritten(bindProgram(program, 1, kPrinted), [](NodeId, const Node& node, const Rewritten& done) {
        const auto* op = node.as<op::Conv>();
        if (op == nullptr || op->result != op::ConvSide::Output) return Tensor();
        Window window = op->window;
        const Tensor padded = withPaddingDone(done[node.inputs[0]], window);
        return conv(padded, done[node.inputs[1]], window);
    });
}

Staging::Staging(const Program& bound) : graph(*bound.graph), nodes(graph.size()) {
    const Stager stager(bound, *this);
}

bool isView(const Node& node) {
    return node.as<op::Reshape>() != nullptr || node.as<op::Permute>() != nullptr ||
           node.as<op::Slice>() != nullptr || node.as<op::Broadcast>() != nullptr;
}

bool keepsAxes(const Shape& from, const Shape& to) {
    return permuted(from, longAxes(from)) == permuted(to, longAxes(to));
}

int operandAxis(const Graph& graph, NodeId id, size_t operand, int axis) {
    const Node& node = graph[id];
    const Shape& shape = graph[node.inputs[operand]].shape;
    const auto* conv = node.as<op::Conv>();
    int found = kNoAxis;
    if (isElementwise(node)) {
        found = axis - static_cast<int>(node.shape.size() - shape.size());
    } else if (const auto* permute = node.as<op::Permute>()) {
        found = permute->order[axis];
    } else if (node.as<op::Reshape>() != nullptr) {
        const Axes own = longAxes(node.shape);
        if (keepsAxes(shape, node.shape) && node.shape[axis] > 1)
            found = longAxes(shape)[std::ranges::find(own, axis) - own.begin()];
    } else if (conv != nullptr ? operand == (conv->result == op::ConvSide::Output ? 0 : 1)
                               : (!contracts(node) || node.as<op::MaxPool>() != nullptr) &&
                                     shape.size() == node.shape.size()) {
        found = axis;
    }
    return found >= 0 && shape[found] > 1 ? found : kNoAxis;
}

}  // namespace espalier
