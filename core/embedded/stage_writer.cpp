#include "core/embedded/stage_writer.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/embedded/stage_memory.h"
#include "core/graph/functions.h"
#include "core/graph/integers.h"

namespace espalier {
namespace {

using Holds = CArray::Holds;

class StageWriter {
public:
    StageWriter(const Staging& staging, size_t stage, const std::vector<StagePlace>& places,
                const std::map<std::string, CFeed>& feeds)
        : staging_(staging),
          graph_(staging.graph),
          stage_(staging.stages[stage]),
          places_(places),
          feeds_(feeds),
          memory_(staging, stage, places, feeds, code_, written_) {}

    WrittenStage run() {
        const Node& node = graph_[stage_.node];
        const auto* composite = node.as<op::Composite>();
        if (composite != nullptr &&
            (composite->kind == CompositeKind::Lstm || composite->kind == CompositeKind::Gru)) {
            writeRecurrence(*composite, node);
        } else if (stage_.sumsRows) {
            writeSumOfRows(*node.as<op::Reduce>(), node);
        } else {
            const Subscripts at = loopOver(stage_.node, stage_.order);
            const std::string result = compute(stage_.node, at);
            store(at, result);
        }
        code_.closeTo(1);
        written_.body = code_.text();
        return std::move(written_);
    }

private:
    bool isWhole(NodeId id) const { return staging_.nodes[id].element != Element::Float; }
    const char* typeOf(NodeId id) const { return isWhole(id) ? "int32_t" : "float"; }

    Subscripts loopOver(NodeId id, const Axes& order) {
        Subscripts at(order.size());
        for (const int axis : order) {
            if (axis == staging_.nodes[id].rowAxis) {
                at[axis] = {0, {{kRow, 1}}};
            } else {
                code_.openLoop(at[axis] = code_.newCounter(graph_[id].shape[axis]));
            }
        }
        return at;
    }

    void store(const Subscripts& at, const std::string& result) {
        code_.line(fmt::format("{} = {}{};", memory_.storedAt(stage_.node, at).text(),
                               staging_.nodes[stage_.node].element == Element::Int8 ? "(int8_t)" : "",
                               result));
    }

    // Values. Each is a name or a literal.

    std::string value(const NodeCell& cell) {
        const bool wantsWhole = cell.holds != Holds::Floats;
        if (const std::optional<double> number = uniformValue(graph_[cell.node])) {
            const std::string digits = cell.holds == Holds::Factors ? std::to_string(packedFactor(*number))
                                       : wantsWhole                 ? std::to_string(std::llround(*number))
                                                                    : cNumber(*number);
            return digits.front() == '-' ? '(' + digits + ')' : digits;
        }
        const CBlock::Key key{cell.node, cell.at};
        const bool isFixed = staging_.nodes[cell.node].isFixed;
        if (const std::string* known = isFixed ? nullptr : code_.recall(key)) return *known;
        const std::optional<Address> address = memory_.locate(cell);
        std::string name =
            address ? code_.define(isFixed && wantsWhole ? "int32_t" : typeOf(cell.node), address->text())
                    : compute(cell.node, cell.at);
        code_.remember(key, name);
        return name;
    }

    std::string operand(NodeId id, const Subscripts& at, size_t index, Holds holds = Holds::Floats) {
        return value({graph_[id].inputs[index], memory_.sourceOf(id, at, index).value(), holds});
    }

    std::string compute(NodeId id, const Subscripts& at) {
        const Node& node = graph_[id];
        if (staging_.nodes[id].isFixed) return value({id, at});
        const int outer = std::exchange(memory_.layer, node.layer);
        std::string name = isView(node)
                               ? throughView(id, at)
                               : std::visit([&](const auto& op) { return write(op, id, at); }, node.op);
        memory_.layer = outer;
        return name;
    }

    std::string throughView(NodeId id, const Subscripts& at) {
        const Node& node = graph_[id];
        if (memory_.sourceOf(id, at)) return operand(id, at, 0);
        const std::string flat = flatIndex(at, node.shape, allAxes(at.size())).text();
        const Shape& shape = graph_[node.inputs[0]].shape;
        const Strides strides = denseStrides(shape);
        Subscripts source;
        for (size_t axis = 0; axis < shape.size(); ++axis)
            source.push_back(
                code_.derive(fmt::format("({}) / {} % {}", flat, strides[axis], shape[axis]), shape[axis]));
        return value({node.inputs[0], source});
    }

    std::string write(const op::Input& op, NodeId id, const Subscripts& at) {
        if (const std::optional<Address> address = memory_.locate({id, at}))
            return code_.define(typeOf(id), address->text());
        Names indices;
        for (const Index& index : std::span(at).subspan(1)) indices.push_back(index.text());
        return code_.define("float",
                            fmt::format("{}({})", feeds_.at(op.name).name, fmt::join(indices, ", ")));
    }

    std::string write(const op::Constant&, NodeId id, const Subscripts& at) {
        return code_.define(
            "float", fmt::format("(float)({})", flatIndex(at, graph_[id].shape, allAxes(at.size())).text()));
    }

    std::string write(const op::Cast&, NodeId id, const Subscripts& at) {
        return code_.define("float", "(float)" + operand(id, at, 0));
    }

    std::string write(const op::OneHot&, NodeId id, Subscripts at) {
        const std::string place = at.back().text();
        at.pop_back();
        return code_.define("float",
                            fmt::format("(float)({} == {})", value({graph_[id].inputs[0], at}), place));
    }

    /// Sets `result` to what `write` gives, if the condition holds or is empty.
    template <class Write>
    void assignIf(const std::string& condition, const std::string& result, const Write& write) {
        const size_t depth = code_.depth();
        if (!condition.empty()) code_.open(fmt::format("if ({})", condition));
        const std::string given = write();
        code_.line(fmt::format("{} = {};", result, given));
        code_.closeTo(depth);
    }

    std::string write(const op::Map& op, NodeId id, const Subscripts& at) {
        const Node& node = graph_[id];
        const Holds holds = isWhole(id) ? Holds::Sums : Holds::Floats;
        // What a mask hides is not computed at all.
        if (op.function == Function::Select && uniformValue(graph_[node.inputs[2]])) {
            const std::string condition = operand(id, at, 0) + " != 0";
            std::string result = code_.variable(typeOf(id), operand(id, at, 2, holds));
            assignIf(condition, result, [&] { return operand(id, at, 1, holds); });
            return result;
        }
        Names operands(3);
        for (size_t index = 0; index < node.inputs.size(); ++index)
            operands[index] = operand(id, at, index, holds);
        return code_.define(typeOf(id), fmt::format(fmt::runtime(definitionOf(op.function).source),
                                                    operands[0], operands[1], operands[2]));
    }

    std::string write(const op::Composite& op, NodeId id, const Subscripts& at) {
        const Node& node = graph_[id];
        const std::string zero = operand(id, at, 2, Holds::Sums);
        std::string result;
        if (const NodeId index = staging_.nodes[id].tableIndex; index != kNoNode) {
            result = fmt::format("{}[{} + 128]", memory_.arrayOf(id, Holds::Table, {}), value({index, at}));
        } else {
            const std::string x = operand(id, at, 0);
            if (op.kind == CompositeKind::Dequantise)
                return code_.define("float",
                                    fmt::format("(float)({} - {}) * {}", x, zero, operand(id, at, 1)));
            const bool isOfFloats = op.kind == CompositeKind::Quantise;
            written_.helpers.insert(isOfFloats ? CHelper::Quantise : CHelper::Rescale);
            result = isOfFloats
                         ? fmt::format("quantise({}, {}, {})", x,
                                       cNumber(1 / uniformValue(graph_[node.inputs[1]]).value()), zero)
                         : fmt::format("rescale({}, {}, {})", x, operand(id, at, 1, Holds::Factors), zero);
        }
        result = code_.define("int32_t", result);
        code_.line(fmt::format("ESPALIER_WATCH({}, {}, {});", id,
                               flatIndex(at, node.shape, allAxes(at.size())).text(), result));
        return result;
    }

    /// The conditions for 0 <= index < length. Those that always hold are left out.
    void requireWithin(const Index& index, int64_t length, Names& conditions) const {
        const auto [least, most] = code_.rangeOf(index);
        const int64_t reach = index.factorOf(kRow) * (stage_.rows - 1);
        if (least + std::min<int64_t>(reach, 0) < 0) conditions.push_back(index.text() + " >= 0");
        if (most + std::max<int64_t>(reach, 0) >= length)
            conditions.push_back(fmt::format("{} < {}", index.text(), length));
    }

    static std::string allOf(const Names& conditions) {
        return fmt::format("{}", fmt::join(conditions, " && "));
    }

    /// The same for index / step, which must be whole.
    void requireOnGrid(const Index& index, int64_t step, int64_t length, Names& conditions) const {
        requireWithin(index, (length - 1) * step + 1, conditions);
        if (step > 1) conditions.push_back(fmt::format("({}) % {} == 0", index.text(), step));
    }

    Index dividedBy(const Index& index, int64_t step, int64_t length) {
        return step == 1 ? index : code_.derive(fmt::format("({}) / {}", index.text(), step), length);
    }

    std::string write(const op::Pad& op, NodeId id, Subscripts at) {
        const NodeId source = graph_[id].inputs[0];
        const int64_t length = graph_[source].shape[op.axis];
        const Index along = (at[op.axis] + -op.start) * (op.step < 0 ? -1 : 1);
        Names conditions;
        requireOnGrid(along, std::abs(op.step), length, conditions);
        std::string result = code_.variable(typeOf(id), "0");
        assignIf(allOf(conditions), result, [&] {
            at[op.axis] = dividedBy(along, std::abs(op.step), length);
            return value({source, at});
        });
        return result;
    }

    std::string write(const op::Concat& op, NodeId id, Subscripts at) {
        std::string result = code_.variable(typeOf(id), "0");
        for (const NodeId part : graph_[id].inputs) {
            Names conditions;
            requireWithin(at[op.axis], graph_[part].shape[op.axis], conditions);
            const auto [least, most] = code_.rangeOf(at[op.axis]);
            if (at[op.axis].factorOf(kRow) != 0 || (most >= 0 && least < graph_[part].shape[op.axis]))
                assignIf(allOf(conditions), result, [&] { return value({part, at}); });
            at[op.axis] = at[op.axis] + -graph_[part].shape[op.axis];
        }
        return result;
    }

    std::string startOf(Reduction reduction, NodeId id) const {
        return reduction == Reduction::Sum ? "0" : isWhole(id) ? "-128" : "-INFINITY";
    }

    void accumulate(Reduction reduction, NodeId id, const std::string& total, const std::string& term) {
        code_.line(reduction == Reduction::Sum ? fmt::format("{} += {};", total, term)
                   : isWhole(id)               ? fmt::format("if ({1} > {0}) {0} = (int8_t){1};", total, term)
                                 : fmt::format("if ({1} > {0} || isnan({1})) {0} = {1};", total, term));
    }

    std::string write(const op::Reduce& op, NodeId id, Subscripts at) {
        const NodeId source = graph_[id].inputs[0];
        std::string result = code_.variable(typeOf(id), startOf(op.reduction, id));
        const size_t depth = code_.depth();
        for (const int axis : op.axes)
            code_.openLoop(at[axis] = code_.newCounter(graph_[source].shape[axis]));
        accumulate(op.reduction, id, result, value({source, at}));
        code_.closeTo(depth);
        return result;
    }

    void writeSumOfRows(const op::Reduce& op, const Node& node) {
        code_.line(fmt::format("for (long i = 0; row == 0 && i < {}; ++i) {}[i] = {};", stage_.elements,
                               addressOf(staging_, staging_.stageOf.at(stage_.node), places_),
                               startOf(op.reduction, stage_.node)));
        Subscripts at = loopOver(node.inputs[0], allAxes(node.shape.size()));
        const std::string term = value({node.inputs[0], at});
        for (const int axis : op.axes) at[axis] = {};
        accumulate(op.reduction, stage_.node, memory_.storedAt(stage_.node, at).text(), term);
    }

    std::string write(const op::MaxPool& op, NodeId id, Subscripts at) {
        const NodeId source = graph_[id].inputs[0];
        const Window& window = op.window;
        std::string result = code_.variable(typeOf(id), startOf(Reduction::Max, id));
        const size_t depth = code_.depth();
        Names conditions;
        for (const int axis : {0, 1}) {
            const Index tap = code_.newCounter(window.size[axis]);
            code_.openLoop(tap);
            at[2 + axis] =
                at[2 + axis] * window.stride[axis] + tap * window.dilation[axis] + -window.padBefore[axis];
            requireWithin(at[2 + axis], graph_[source].shape[2 + axis], conditions);
        }
        if (!conditions.empty()) code_.open(fmt::format("if ({})", allOf(conditions)));
        accumulate(Reduction::Max, id, result, value({source, at}));
        code_.closeTo(depth);
        return result;
    }

    // Products

    /// The sum of left × right over the counters, of which the last changes fastest.
    std::string sumOfProducts(NodeId id, const NodeCell& left, const NodeCell& right, Subscripts counters) {
        constexpr int64_t kShortestRun = 8;
        std::string sum = code_.variable(typeOf(id), "0");
        std::array addresses{memory_.locate(left), memory_.locate(right)};
        std::erase(counters, Index());
        // The inner counters that walk both operands without a gap are left to a helper.
        Subscripts outer = counters;
        int64_t run = 1;
        const auto goesOn = [&](const std::optional<Address>& address) {
            const int counter = outer.back().terms.begin()->first;
            return address && address->index.factorOf(counter) == run && address->row.factorOf(counter) == 0;
        };
        for (; !outer.empty() && std::ranges::all_of(addresses, goesOn); outer.pop_back()) {
            for (std::optional<Address>& address : addresses)
                address.value().index.terms.erase(outer.back().terms.begin()->first);
            run *= code_.lengthOf(outer.back());
        }
        const size_t depth = code_.depth();
        for (const Index& counter : run >= kShortestRun ? outer : counters) code_.openLoop(counter);
        if (run >= kShortestRun) {
            written_.helpers.insert(isWhole(id) ? CHelper::DotOfLevels : CHelper::DotOfFloats);
            code_.line(fmt::format("{} += dot_of_{}(&{}, &{}, {});", sum, isWhole(id) ? "levels" : "floats",
                                   addresses[0].value().text(), addresses[1].value().text(), run));
        } else {
            const Names factors{value(left), value(right)};
            code_.line(fmt::format("{} += {} * {};", sum, factors[0], factors[1]));
        }
        code_.closeTo(depth);
        return sum;
    }

    Holds weightsOf(NodeId id) const { return isWhole(id) ? Holds::Levels : Holds::Floats; }

    std::string write(const op::Matmul& op, NodeId id, const Subscripts& at) {
        const Node& node = graph_[id];
        const size_t last = at.size() - 1;
        const Index term = code_.newCounter(graph_[node.inputs[0]].shape[op.transposeLeft ? last - 1 : last]);
        NodeCell left{node.inputs[0], at}, right{node.inputs[1], at, weightsOf(id), allAxes(at.size())};
        left.at[last] = right.at[last - 1] = term;
        if (op.transposeLeft) std::swap(left.at[last - 1], left.at[last]);
        if (op.transposeRight) std::swap(right.at[last - 1], right.at[last]);
        if (!op.transposeRight) std::swap(right.order[last - 1], right.order[last]);
        return sumOfProducts(id, left, right, {term});
    }

    std::string write(const op::Conv& op, NodeId id, const Subscripts& at) {
        if (op.result == op::ConvSide::Weight) refuse();
        if (op.result == op::ConvSide::Image) return writeTransposed(op.window, id, at);
        const Node& node = graph_[id];
        const Window& window = op.window;
        const Shape& filters = graph_[node.inputs[1]].shape;
        const Index group =
            window.groups == 1 ? Index() : dividedBy(at[1], filters[0] / window.groups, window.groups);
        const Subscripts taps{code_.newCounter(filters[2]), code_.newCounter(filters[3]),
                              code_.newCounter(filters[1])};
        Subscripts source{at[0], group * filters[1] + taps[2]};
        for (const int axis : {0, 1})
            source.push_back(at[2 + axis] * window.stride[axis] + taps[axis] * window.dilation[axis]);
        return sumOfProducts(
            id, {node.inputs[0], source},
            {node.inputs[1], {at[1], taps[2], taps[0], taps[1]}, weightsOf(id), {0, 2, 3, 1}}, taps);
    }

    std::string writeTransposed(const Window& window, NodeId id, const Subscripts& at) {
        const NodeId weight = graph_[id].inputs[0], source = graph_[id].inputs[1];
        const Shape &filters = graph_[weight].shape, &shape = graph_[source].shape;
        const int64_t inAGroup = filters[0] / window.groups;
        const Index group = window.groups == 1 ? Index() : dividedBy(at[1], filters[1], window.groups);
        std::string sum = code_.variable("float", "0");
        const size_t depth = code_.depth();
        Subscripts taps, reached;
        for (const int axis : {0, 1}) {
            code_.openLoop(taps.emplace_back(code_.newCounter(window.size[axis])));
            const Index along = at[2 + axis] + taps.back() * -window.dilation[axis] + window.padBefore[axis];
            Names conditions;
            requireOnGrid(along, window.stride[axis], shape[2 + axis], conditions);
            if (!conditions.empty()) code_.open(fmt::format("if ({})", allOf(conditions)));
            reached.push_back(dividedBy(along, window.stride[axis], shape[2 + axis]));
        }
        const Index term = code_.newCounter(inAGroup), channel = group * inAGroup + term;
        accumulate(Reduction::Sum, id, sum,
                   sumOfProducts(id, {source, {at[0], channel, reached[0], reached[1]}},
                                 {weight,
                                  {channel, at[1] + group * -filters[1], taps[0], taps[1]},
                                  Holds::Floats,
                                  {1, 2, 3, 0}},
                                 {term}));
        code_.closeTo(depth);
        return sum;
    }

    std::string write(const op::SparseAffine& op, NodeId id, const Subscripts& at) {
        using enum op::SparseAffine::Activation;
        const std::vector<NodeId>& inputs = graph_[id].inputs;
        const int64_t features = graph_[inputs[1]].shape[0];
        std::string sum = code_.variable("float", value({inputs[2], {at[1]}}));
        const size_t depth = code_.depth();
        const Subscripts entry{at[0], code_.newCounter(graph_[inputs[0]].shape[1])};
        code_.openLoop(entry[1]);
        const std::string feature = value({inputs[0], entry});
        code_.open(fmt::format("if ({0} >= 0 && {0} < {1})", feature, features));
        const std::string factor = inputs.size() > 3 ? value({inputs[3], entry}) + " * " : "";
        accumulate(Reduction::Sum, id, sum,
                   factor + value({inputs[1], {code_.derive(feature, features), at[1]}}));
        code_.closeTo(depth);
        if (op.activation != None) code_.line(fmt::format("if ({0} < 0) {0} = 0;", sum));
        if (op.activation == Crelu || op.activation == Screlu)
            code_.line(fmt::format("if ({0} > 1) {0} = 1;", sum));
        return op.activation == Screlu ? code_.define("float", fmt::format("{0} * {0}", sum)) : sum;
    }

    void writeRecurrence(const op::Composite& op, const Node& node) {
        const Shape& sequence = graph_[node.inputs[0]].shape;
        const int64_t units = node.shape.back();
        memory_.layer = node.layer;
        Names pointers{addressOf(staging_, staging_.stageOf.at(stage_.node), places_)};
        for (const NodeId input : node.inputs) {
            const bool isFixed = staging_.nodes[input].isFixed;
            pointers.push_back(isFixed ? memory_.arrayOf(input, Holds::Floats, {})
                                       : addressOf(staging_, staging_.stageOf.at(input), places_));
            if (!isFixed) memory_.need(input, {});
        }
        written_.helpers.insert(CHelper::Recur);
        written_.staticBytes = 3 * units * 4;
        code_.line(fmt::format("static float state[{}];", 3 * units));
        code_.line(fmt::format("recur({}, state, {}, {}, {}, {}, {});", fmt::join(pointers, ", "),
                               sequence[1], sequence[2], units, op.kind == CompositeKind::Lstm ? 4 : 3,
                               op.givesEveryStep ? units : 0));
    }

    template <class Other>
    std::string write(const Other&, NodeId, const Subscripts&) {
        refuse();
    }

    [[noreturn]] static void refuse() { throw Error("it cannot be written as C. Export to ONNX instead."); }

    const Staging& staging_;
    const Graph& graph_;
    const Stage& stage_;
    const std::vector<StagePlace>& places_;
    const std::map<std::string, CFeed>& feeds_;
    CBlock code_;
    WrittenStage written_;
    StageMemory memory_;
};

}  // namespace

std::string CArray::name() const {
    return fmt::format(
        "{}_{}{}{}",
        std::array{"floats", "weights", "biases", "factors", "table"}[static_cast<size_t>(holds)], node,
        std::ranges::is_sorted(order) ? "" : "_",
        fmt::join(std::ranges::is_sorted(order) ? Axes() : order, ""));
}

const char* CArray::type() const {
    return holds == Holds::Floats                            ? "float"
           : holds == Holds::Levels || holds == Holds::Table ? "int8_t"
                                                             : "int32_t";
}

int64_t CArray::bytes(const Graph& graph) const {
    return holds == Holds::Table ? 256 : elementCount(graph[node].shape) * (holds == Holds::Levels ? 1 : 4);
}

WrittenStage writeStage(const Staging& staging, size_t stage, const std::vector<StagePlace>& places,
                        const std::map<std::string, CFeed>& feeds) {
    return StageWriter(staging, stage, places, feeds).run();
}

int32_t packedFactor(double factor) {
    const FixedPoint fixed(factor);
    return fixed.multiplier * 64 + fixed.shift;
}

}  // namespace espalier
