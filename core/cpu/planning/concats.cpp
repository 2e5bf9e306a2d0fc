// Follows a concatenation of wide rows through the element-wise functions that read it. If all of them end in
// reductions, or in slices at its seams, the joined rows need never be made.
#include <algorithm>
#include <set>

#include "core/cpu/planning/passes.h"
#include "core/graph/ops.h"
#include "core/runtime/rewriting.h"

namespace espalier::cpu {
namespace {

class ConcatAvoider {
public:
    explicit ConcatAvoider(const Program& program) : graph_(*program.graph), joinOf_(graph_.size(), kNone) {
        const std::vector<bool> live = graph_.ancestors(program.roots());
        for (NodeId id = 0; id < graph_.size(); ++id) {
            if (!live[id]) continue;
            if (isWorthAvoiding(graph_[id])) joinOf_[id] = id;
            for (const NodeId input : graph_[id].inputs) follow(id, input);
        }
        for (const NodeId root : program.roots()) needed_.insert(joinOf_[root]);
    }

    Tensor operator()(NodeId /*id*/, const Node& node, const Rewritten& done) {
        if (node.inputs.empty() || needed_.contains(joinOf_[node.inputs[0]])) return {};
        const NodeId whole = node.inputs[0];
        if (const auto* op = node.as<op::Slice>()) return partOf(whole, {op->start, node.shape[1]}, done);
        const auto* op = node.as<op::Reduce>();
        if (op == nullptr) return {};
        std::vector<Tensor> parts;
        for (const Columns& columns : seamsOf(joinOf_[whole]))
            parts.push_back(reduce(op->reduction, partOf(whole, columns, done), op->axes));
        if (node.shape[1] > 1) return concat(parts, 1);
        Tensor total = parts.front();
        for (const Tensor part : std::span(parts).subspan(1))
            total = map(op->reduction == Reduction::Sum ? Function::Add : Function::Max, {total, part});
        return total;
    }

private:
    static constexpr NodeId kNone = -1;
    /// The first, and how many.
    using Columns = std::pair<int64_t, int64_t>;

    bool isWorthAvoiding(const Node& node) const {
        const auto* op = node.as<op::Concat>();
        return op != nullptr && op->axis == 1 && node.shape.size() == 2 && node.inputs.size() <= 4 &&
               std::ranges::all_of(node.inputs, [&](NodeId part) { return graph_[part].shape[1] >= 64; });
    }

    std::vector<Columns> seamsOf(NodeId join) const {
        std::vector<Columns> seams;
        for (int64_t first = 0; const NodeId part : graph_[join].inputs)
            first += seams.emplace_back(first, graph_[part].shape[1]).second;
        return seams;
    }

    void follow(NodeId reader, NodeId input) {
        const NodeId join = joinOf_[input];
        if (join == kNone) return;
        const Node& node = graph_[reader];
        const auto* slice = node.as<op::Slice>();
        if (node.as<op::Map>() != nullptr && node.shape == graph_[join].shape) {
            if (joinOf_[reader] != kNone && joinOf_[reader] != join) needed_.insert({join, joinOf_[reader]});
            joinOf_[reader] = join;
        } else if (slice != nullptr
                       ? slice->axis != 1 || slice->step != 1 ||
                             std::ranges::count(seamsOf(join), Columns{slice->start, node.shape[1]}) == 0
                       : node.as<op::Reduce>() == nullptr) {
            needed_.insert(join);
        }
    }

    /// `depth` counts the functions that have been cut although they do not read the join, such as the
    /// product of a row and a column.
    Tensor partOf(NodeId id, Columns columns, const Rewritten& done, int depth = 0) {
        const Node& node = graph_[id];
        if (node.shape.empty() || node.shape.back() == 1) return done[id];
        const std::vector<Columns> seams = joinOf_[id] == id ? seamsOf(id) : std::vector<Columns>();
        if (const auto seam = std::ranges::find(seams, columns); seam != seams.end())
            return done[node.inputs[seam - seams.begin()]];
        Tensor& part = parts_[{id, columns}];
        if (part) return part;
        const auto* op = node.as<op::Map>();
        if (op == nullptr || node.shape.size() != 2 || depth > 2)
            return part = slice(done[id], static_cast<int>(node.shape.size()) - 1, columns.first,
                                columns.second);
        std::vector<Tensor> operands;
        operands.reserve(node.inputs.size());
        for (const NodeId input : node.inputs)
            operands.push_back(partOf(input, columns, done, joinOf_[input] == kNone ? depth + 1 : 0));
        return part = map(op->function, operands);
    }

    const Graph& graph_;
    /// By node: the concatenation that it is, or is an element-wise function of.
    std::vector<NodeId> joinOf_;
    std::set<NodeId> needed_{kNone};
    std::map<std::pair<NodeId, Columns>, Tensor> parts_;
};

}  // namespace

Program avoidConcats(const Program& program) { return rewritten(program, ConcatAvoider(program)); }

}  // namespace espalier::cpu
