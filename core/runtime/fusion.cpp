#include "core/runtime/fusion.h"

#include <algorithm>
#include <set>

#include "core/graph/functions.h"
#include "core/graph/ops.h"
#include "core/runtime/compiler.h"

namespace espalier {
namespace {

constexpr int kNoGroup = -1;
/// A value is computed again for each reader only if that costs no more than storing it would.
constexpr int kMostRepeatedCost = 2;
/// Bounds a loop's registers, and the depth of recursion over its expressions.
constexpr int kMostInlinedNodes = 48;
constexpr size_t kMostMembers = 16;

class Grouper {
public:
    Grouper(const Program& program, bool fuse, bool prepares)
        : graph_(*program.graph),
          fuse_(fuse),
          live_(graph_.ancestors(program.roots())),
          phase_(graph_.size(), Phase::Update),
          groupOf_(graph_.size(), kNoGroup),
          lastReader_(graph_.size(), kNoGroup) {
        result_.inlined.resize(graph_.size());
        findPhases(program);
        const std::vector<bool> fixed = prepares ? fixedNodes(program) : std::vector<bool>();
        for (size_t id = 0; id < fixed.size(); ++id) {
            if (fixed[id]) phase_[id] = Phase::Preparation;
        }
        if (fuse) findInlined(program);
    }

    Grouping run() {
        std::vector<bool> ofScalars(graph_.size());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            ofScalars[id] =
                elementCount(graph_[id].shape) == 1 &&
                std::ranges::all_of(graph_[id].inputs, [&](NodeId input) { return ofScalars[input]; });
        }
        for (const Phase phase : {Phase::Preparation, Phase::Gradients, Phase::Check, Phase::Update}) {
            // Scalars such as the step's size go first, so that no loop is cut in two by waiting for one.
            for (const bool scalars : {true, false}) {
                for (NodeId id = 0; id < graph_.size(); ++id) {
                    const bool computes = !graph_[id].inputs.empty() && storageOf(graph_, id) == id;
                    const bool due = live_[id] && phase_[id] == phase && ofScalars[id] == scalars;
                    if (due && computes && !result_.inlined[id]) place(id);
                }
            }
        }
        return std::move(result_);
    }

private:
    void findPhases(const Program& program) {
        const auto mark = [&](const std::vector<NodeId>& roots, Phase phase) {
            const std::vector<bool> needed = graph_.ancestors(roots);
            for (NodeId id = 0; id < graph_.size(); ++id) {
                if (needed[id]) phase_[id] = phase;
            }
        };
        if (program.guard) mark({program.guard.id}, Phase::Check);
        std::vector<NodeId> first;
        for (const auto* group : {&program.outputs, &program.totals, &program.gradients}) {
            for (const auto& [name, tensor] : *group) first.push_back(tensor.id);
        }
        mark(first, Phase::Gradients);
    }

    void findInlined(const Program& program) {
        std::vector<bool> stored(graph_.size());
        for (const NodeId root : program.roots()) stored[root] = true;
        std::vector<std::vector<NodeId>> readers(graph_.size());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            if (!live_[id]) continue;
            for (const NodeId input : graph_[id].inputs) {
                if (readers[input].empty() || readers[input].back() != id) readers[input].push_back(id);
                const bool sameKernel =
                    isFusible(graph_[id]) && iterationShape(graph_, id) == graph_[input].shape;
                if (!sameKernel) stored[input] = true;
            }
        }

        struct Expression {
            int nodes = 1, cost = 0, fullReads = 0;
        };
        std::vector<Expression> expressions(graph_.size());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            const Node& node = graph_[id];
            if (!live_[id] || stored[id] || !isFusible(node) || node.as<op::Reduce>() != nullptr) continue;
            Expression& whole = expressions[id];
            if (const auto* op = node.as<op::Map>()) whole.cost = definitionOf(op->function).cost;
            for (const NodeId input : std::set(node.inputs.begin(), node.inputs.end())) {
                if (result_.inlined[input]) {
                    const Expression& part = expressions[input];
                    whole = {whole.nodes + part.nodes, whole.cost + part.cost,
                             whole.fullReads + part.fullReads};
                } else if (isFull(input, node.shape)) {
                    ++whole.fullReads;
                }
            }
            const bool cheap = whole.cost <= kMostRepeatedCost && whole.fullReads <= 1;
            result_.inlined[id] = whole.nodes <= kMostInlinedNodes && (readers[id].size() == 1 || cheap);
        }
    }

    bool isFull(NodeId id, const Shape& shape) const {
        return elementCount(graph_[id].shape) == elementCount(shape) && !uniformValue(graph_[id]);
    }

    void collectReads(NodeId id, std::vector<NodeId>& reads) const {
        for (const NodeId input : graph_[id].inputs) {
            if (result_.inlined[input]) {
                collectReads(input, reads);
            } else {
                reads.push_back(input);
            }
        }
    }

    bool canJoin(NodeId id, const std::vector<NodeId>& reads, int index) const {
        if (index == kNoGroup) return false;
        const Grouping::Group& group = result_.groups[index];
        const NodeId first = group.members.front();
        if (group.phase != phase_[id] || group.members.size() >= kMostMembers || !isFusible(graph_[first]) ||
            iterationShape(graph_, first) != iterationShape(graph_, id)) {
            return false;
        }
        return std::ranges::all_of(reads, [&](NodeId read) {
            const int producer = groupOf_[storageOf(graph_, read)];
            // A sum or a reshape is only whole once its loop has ended.
            const bool inRegister = groupOf_[read] == index && graph_[read].as<op::Reduce>() == nullptr;
            return producer < index || inRegister;
        });
    }

    /// A loop that makes or reads one of this node's large operands saves a pass over memory.
    int groupToJoin(NodeId id, const std::vector<NodeId>& reads) const {
        if (!fuse_ || !isFusible(graph_[id])) return kNoGroup;
        for (const NodeId read : reads) {
            if (!isFull(read, iterationShape(graph_, id))) continue;
            for (const int index : {groupOf_[read], lastReader_[read]}) {
                if (canJoin(id, reads, index)) return index;
            }
        }
        return kNoGroup;
    }

    void place(NodeId id) {
        if (graph_[id].as<op::Output>() != nullptr) {
            groupOf_[id] = groupOf_[graph_[id].inputs[0]];
            result_.groups[groupOf_[id]].members.push_back(id);
            return;
        }
        std::vector<NodeId> reads;
        collectReads(id, reads);
        int chosen = groupToJoin(id, reads);
        if (chosen == kNoGroup) {
            chosen = static_cast<int>(result_.groups.size());
            result_.groups.push_back({.phase = phase_[id]});
        }
        Grouping::Group& group = result_.groups[chosen];
        group.members.push_back(id);
        groupOf_[id] = chosen;
        for (const NodeId read : reads) {
            lastReader_[read] = std::max(lastReader_[read], chosen);
            if (groupOf_[read] != chosen && std::ranges::find(group.reads, read) == group.reads.end()) {
                group.reads.push_back(read);
            }
        }
    }

    const Graph& graph_;
    bool fuse_;
    std::vector<bool> live_;
    std::vector<Phase> phase_;
    std::vector<int> groupOf_;
    std::vector<int> lastReader_;
    Grouping result_;
};

}  // namespace

bool isFusible(const Node& node) {
    return node.as<op::Map>() != nullptr || node.as<op::Broadcast>() != nullptr ||
           node.as<op::Reduce>() != nullptr;
}

const Shape& iterationShape(const Graph& graph, NodeId id) {
    const Node& node = graph[id];
    return node.as<op::Reduce>() != nullptr ? graph[node.inputs[0]].shape : node.shape;
}

NodeId storageOf(const Graph& graph, NodeId id) {
    const auto isView = [](const Node& node) {
        const auto* slice = node.as<op::Slice>();
        return node.as<op::Reshape>() != nullptr || (slice != nullptr && slice->isView);
    };
    while (isView(graph[id])) id = graph[id].inputs[0];
    return id;
}

std::vector<bool> fixedNodes(const Program& program) {
    const Graph& graph = *program.graph;
    std::vector<bool> fixed(graph.size());
    for (NodeId id = 0; id < graph.size(); ++id) {
        const Node& node = graph[id];
        if (const auto* state = node.as<op::State>()) {
            fixed[id] = !program.assignments.contains(state->name);
        } else {
            fixed[id] = node.as<op::Input>() == nullptr &&
                        std::ranges::all_of(node.inputs, [&](NodeId input) { return fixed[input]; });
        }
    }
    return fixed;
}

Grouping groupNodes(const Program& program, bool fuse, bool prepares) {
    return Grouper(program, fuse, prepares).run();
}

}  // namespace espalier
