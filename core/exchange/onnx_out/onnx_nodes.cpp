#include "core/exchange/onnx_out/onnx_nodes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/graph/ops.h"
#include "core/project/network/expansion.h"

namespace espalier {
namespace {

using Kind = CompositeKind;

/// The composites that ONNX has operators for.
constexpr std::array kKept{
    Kind::Linear, Kind::Convolution, Kind::FrozenBatchNorm, Kind::LayerNorm,  Kind::Mean,      Kind::Softmax,
    Kind::Lstm,   Kind::Gru,         Kind::Quantise,        Kind::Dequantise, Kind::InIntegers};

Integers integersOf(const auto& values) { return {values.begin(), values.end()}; }

OnnxBuilder::Attributes windowAttributes(const Window& window) {
    return {
        {"kernel_shape", integersOf(window.size)},
        {"strides", integersOf(window.stride)},
        {"dilations", integersOf(window.dilation)},
        {"pads", Integers{window.padBefore[0], window.padBefore[1], window.padAfter[0], window.padAfter[1]}}};
}

class NodeWriter {
public:
    NodeWriter(OnnxBuilder& builder, const Model& model, const Graph& graph,
               const std::map<std::string, std::string>& feeds)
        : onnx_(builder),
          model_(model),
          graph_(graph),
          feeds_(feeds),
          values_(graph.size()),
          shapes_(graph.size()),
          layers_(expandBlocks(model.project).layers) {}

    Names run(const std::vector<Tensor>& outputs) {
        std::vector<bool> needed(graph_.size());
        for (const Tensor output : outputs) needed[output.id] = true;
        for (NodeId id = graph_.size() - 1; id >= 0; --id) {
            if (!needed[id]) continue;
            for (const NodeId source : sourcesOf(id)) needed[source] = true;
        }
        for (NodeId id = 0; id < graph_.size(); ++id) {
            if (!needed[id]) continue;
            const Node& node = graph_[id];
            const std::string scope = node.layer == kNoLayer ? "output" : layers_[node.layer].name;
            onnx_.setScope(scope);
            values_[id] = isExpanded(id) ? values_[node.expansion] : at("layer " + inQuotes(scope), [&] {
                return std::visit([&](const auto& op) { return write(op, node); }, node.op);
            });
            shapes_[id] = isExpanded(id) ? shapes_[node.expansion] : shapeWritten(node);
        }
        Names values;
        values.reserve(outputs.size());
        for (const Tensor output : outputs) values.push_back(whole(output.id));
        return values;
    }

private:
    bool isExpanded(NodeId id) const {
        // Gemm takes only matrices.
        const auto* op = graph_[id].as<op::Composite>();
        return graph_.expands(id, kKept) ||
               (op != nullptr && op->kind == Kind::Linear && graph_[id].shape.size() != 2);
    }

    std::vector<NodeId> sourcesOf(NodeId id) const {
        const Node& node = graph_[id];
        const auto* op = node.as<op::Composite>();
        if (op != nullptr && (op->kind == Kind::Quantise || op->kind == Kind::Dequantise))
            return op->kind == Kind::Dequantise && graph_[node.inputs[0]].inputs.empty()
                       ? std::vector<NodeId>()
                       : std::vector{node.inputs[0]};
        return isExpanded(id) ? std::vector{node.expansion} : node.inputs;
    }

    Names operands(const Node& node) {
        Names names;
        for (const NodeId input : node.inputs) names.push_back(whole(input));
        return names;
    }

    Names elementwiseOperands(const Node& node) {
        Names names = permuted(values_, node.inputs);
        for (size_t index = 0; index < names.size(); ++index) {
            // OpenCV 4 broadcasts a list as a column, unless it is stored and meets a value of the batch.
            const NodeId input = node.inputs[index];
            const bool isSafe = graph_[input].inputs.empty() && hasBatch(shapeWritten(node));
            if (shapes_[input].size() == 1 && shapeWritten(node).size() > 1 && !isSafe)
                names[index] = onnx_.node("Reshape", {names[index], onnx_.integers({1, shapes_[input][0]})});
        }
        return names;
    }

    /// Our comparisons give 0 or 1, and ONNX's give booleans.
    std::string fromBoolean(const std::string& value) {
        return onnx_.node("Cast", {value}, {{"to", int64_t{onnx::TensorProto::FLOAT}}});
    }

    /// [N, 1]. The batch's size is known only when the model runs, from any of its inputs.
    std::string zeroForEachSample() {
        if (!zeros_.empty()) return zeros_;
        const std::string rows = onnx_.node("Flatten", {feeds_.begin()->second});
        const std::string first = onnx_.node("Slice", {rows, onnx_.integers({0}), onnx_.integers({1}),
                                                       onnx_.integers({1}), onnx_.integers({1})});
        // Unlike a product with zero, this holds for a missing value too.
        return zeros_ = fromBoolean(onnx_.node("Less", {first, first}));
    }

    /// The node's value in its whole shape. It adds zeros, as OpenCV 4 cannot load an Expand to a batch.
    std::string whole(NodeId id) {
        const Shape& shape = graph_[id].shape;
        if (shapes_[id] == shape) return values_[id];
        const Shape held = padRank(shapes_[id], shape.size());
        Shape missing(shape.size(), 1);
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (held[axis] != shape[axis]) missing[axis] = shape[axis];
        }
        std::string zeros;
        if (hasBatch(missing)) {
            zeros = zeroForEachSample();
            const int64_t count = elementCount(missing);
            if (count > 1)
                zeros = onnx_.node("Add", {zeros, onnx_.floats({{1, count}, std::vector<float>(count)})});
            for (int64_t& length : missing) length = std::max<int64_t>(length, -1);
            if (missing != Shape{-1, count}) zeros = onnx_.node("Reshape", {zeros, onnx_.integers(missing)});
        } else {
            zeros = onnx_.floats({missing, std::vector<float>(elementCount(missing))});
        }
        shapes_[id] = shape;
        return values_[id] = onnx_.node("Add", {values_[id], zeros});
    }

    /// Broadcasts are left to the element-wise operators that read them.
    Shape shapeWritten(const Node& node) const {
        if (node.as<op::Constant>() != nullptr && hasBatch(node.shape)) return {};
        if (node.as<op::Broadcast>() == nullptr && node.as<op::Map>() == nullptr) return node.shape;
        Shape shape;
        for (const NodeId input : node.inputs) shape = broadcastShapes(shape, shapes_[input]);
        return shape;
    }

    std::string write(const op::Broadcast&, const Node& node) { return values_[node.inputs[0]]; }

    std::string write(const op::Slice& op, const Node& node) {
        if (op.step < 0) {  // OpenCV 4 cannot slice backwards.
            Integers indices;
            for (int64_t index = 0; index < node.shape[op.axis]; ++index)
                indices.push_back(op.start + index * op.step);
            return onnx_.node("Gather", {operands(node)[0], onnx_.integers(indices)},
                              {{"axis", int64_t{op.axis}}});
        }
        const int64_t end = op.start + node.shape[op.axis] * op.step;
        return onnx_.node("Slice", {operands(node)[0], onnx_.integers({op.start}), onnx_.integers({end}),
                                    onnx_.integers({op.axis}), onnx_.integers({op.step})});
    }

    std::string write(const op::Pad& op, const Node& node) {
        if (op.step != 1) refuse();
        Integers cells(2 * node.shape.size());
        cells[op.axis] = op.start;
        cells[node.shape.size() + op.axis] =
            node.shape[op.axis] - op.start - graph_[node.inputs[0]].shape[op.axis];
        return onnx_.node("Pad", {operands(node)[0], onnx_.integers(cells)});
    }

    std::string write(const op::Conv& op, const Node& node) {
        if (op.result != op::ConvSide::Image) refuse();
        const Window& window = op.window;
        Integers extra;
        for (const int axis : {0, 1}) {
            const int64_t padded = node.shape[2 + axis] + window.padBefore[axis] + window.padAfter[axis];
            extra.push_back((padded - window.span(axis)) % window.stride[axis]);
        }
        OnnxBuilder::Attributes attributes = windowAttributes(window);
        attributes.emplace_back("group", window.groups);
        attributes.emplace_back("output_padding", extra);
        return onnx_.node("ConvTranspose", {operands(node)[1], operands(node)[0]}, attributes);
    }

    std::string write(const op::Input& op, const Node&) { return feeds_.at(op.name); }
    std::string write(const op::State& op, const Node&) {
        return onnx_.floats(model_.weights.at(op.name), op.name);
    }

    std::string write(const op::Constant& op, const Node& node) {
        if (hasBatch(node.shape)) return onnx_.scalar(static_cast<float>(op.values.front()));
        Array array{node.shape, {op.values.begin(), op.values.end()}};
        array.values.resize(elementCount(node.shape), array.values.front());
        return onnx_.floats(array);
    }

    std::string write(const op::Map& op, const Node& node) {
        const Names x = elementwiseOperands(node);
        switch (op.function) {
        case Function::Copy:
        case Function::Detach:
            return x[0];
        case Function::Negate:
            return onnx_.node("Neg", x);
        case Function::Exp:
            return onnx_.node("Exp", x);
        case Function::Expm1:
            return onnx_.node("Sub", {onnx_.node("Exp", x), onnx_.scalar(1)});
        case Function::Log:
            return onnx_.node("Log", x);
        case Function::Sqrt:
            return onnx_.node("Sqrt", x);
        case Function::Relu:
            return onnx_.node("Relu", x);
        case Function::Sigmoid:
            return onnx_.node("Sigmoid", x);
        case Function::Tanh:
            return onnx_.node("Tanh", x);
        case Function::Abs:
            return onnx_.node("Abs", x);
        case Function::Softplus:
            return onnx_.node("Softplus", x);
        case Function::Erf:
            return onnx_.node("Erf", x);
        case Function::Sin:
            return onnx_.node("Sin", x);
        case Function::Cos:
            return onnx_.node("Cos", x);
        case Function::Sinh:
            return onnx_.node("Sinh", x);
        case Function::Cosh:
            return onnx_.node("Cosh", x);
        case Function::Asinh:
            return onnx_.node("Asinh", x);
        case Function::Acosh:
            return onnx_.node("Acosh", x);
        case Function::Floor:
            return onnx_.node("Floor", x);
        case Function::Pow:
            return onnx_.node("Pow", x);
        case Function::Min:
            return onnx_.node("Min", x);
        case Function::Clamp:
            return onnx_.node("Min", {onnx_.node("Max", {x[0], x[1]}), x[2]});
        case Function::IsFinite:
            return fromBoolean(onnx_.node("Less", {onnx_.node("Abs", x), onnx_.scalar(INFINITY)}));
        case Function::Add:
            return onnx_.node("Add", x);
        case Function::Subtract:
            return onnx_.node("Sub", x);
        case Function::Multiply:
            return onnx_.node("Mul", x);
        case Function::Divide:
            return onnx_.node("Div", x);
        case Function::Max:
            return onnx_.node("Max", x);
        case Function::Less:
            return fromBoolean(onnx_.node("Less", x));
        case Function::Equal:
            return fromBoolean(onnx_.node("Equal", x));
        case Function::Gate:
            return onnx_.node("Where",
                              {onnx_.node("LessOrEqual", {x[1], onnx_.scalar(0)}), onnx_.scalar(0), x[0]});
        case Function::Select:
            return onnx_.node(
                "Where",
                {onnx_.node("Cast", {x[0]}, {{"to", int64_t{onnx::TensorProto::BOOL}}}), x[1], x[2]});
        case Function::MultiplyAdd:
            return onnx_.node("Add", {onnx_.node("Mul", {x[0], x[1]}), x[2]});
        }
        return {};
    }

    std::string write(const op::Reduce& op, const Node& node) {
        if (op.reduction == Reduction::Max)
            return onnx_.node("ReduceMax", operands(node), {{"axes", integersOf(op.axes)}});
        return onnx_.node("ReduceSum", {operands(node)[0], onnx_.integers(integersOf(op.axes))});
    }

    std::string write(const op::Reshape&, const Node& node) {
        if (node.shape.size() == 2 && node.shape[0] == kBatch && graph_[node.inputs[0]].shape[0] == kBatch) {
            return onnx_.node("Flatten", operands(node));
        }
        Integers shape = node.shape;
        for (int64_t& length : shape) length = std::max<int64_t>(length, -1);
        return onnx_.node("Reshape", {operands(node)[0], onnx_.integers(shape)});
    }

    std::string write(const op::Permute& op, const Node& node) {
        return onnx_.node("Transpose", operands(node), {{"perm", integersOf(op.order)}});
    }

    std::string write(const op::Concat& op, const Node& node) {
        return onnx_.node("Concat", operands(node), {{"axis", int64_t{op.axis}}});
    }

    std::string write(const op::Matmul& op, const Node& node) {
        Integers swapped = integersOf(allAxes(node.shape.size()));
        std::iter_swap(swapped.end() - 2, swapped.end() - 1);
        Names sides = operands(node);
        if (op.transposeLeft) sides[0] = onnx_.node("Transpose", {sides[0]}, {{"perm", swapped}});
        if (op.transposeRight) sides[1] = onnx_.node("Transpose", {sides[1]}, {{"perm", swapped}});
        return onnx_.node("MatMul", sides);
    }

    std::string write(const op::MaxPool& op, const Node& node) {
        return onnx_.node("MaxPool", operands(node), windowAttributes(op.window));
    }

    std::string write(const op::SparseAffine& op, const Node& node) {
        using enum op::SparseAffine::Activation;
        const Names x = operands(node);
        const std::string present = onnx_.node("GreaterOrEqual", {x[0], onnx_.integers({0})});
        const std::string factors =
            onnx_.node("Where", {present, x.size() > 3 ? x[3] : onnx_.scalar(1), onnx_.scalar(0)});
        const std::string rows = onnx_.node("Gather", {x[1], x[0]});
        const std::string weighted =
            onnx_.node("Mul", {rows, onnx_.node("Unsqueeze", {factors, onnx_.integers({-1})})});
        std::string y = onnx_.node(
            "Add",
            {onnx_.node("ReduceSum", {weighted, onnx_.integers({1})}, {{"keepdims", int64_t{0}}}), x[2]});
        if (op.activation != None) y = onnx_.node("Relu", {y});
        if (op.activation == Crelu || op.activation == Screlu) y = onnx_.node("Min", {y, onnx_.scalar(1)});
        return op.activation == Screlu ? onnx_.node("Mul", {y, y}) : y;
    }

    std::string write(const op::Cast&, const Node& node) {
        return onnx_.cast(operands(node)[0], onnx::TensorProto::FLOAT);
    }

    /// ONNX's own OneHot would count -1 from the end, where we need a row of zeros.
    std::string write(const op::OneHot&, const Node& node) {
        Integers indices(node.shape.back());
        std::iota(indices.begin(), indices.end(), 0);
        const std::string column = onnx_.node("Unsqueeze", {operands(node)[0], onnx_.integers({-1})});
        return fromBoolean(onnx_.node("Equal", {column, onnx_.integers(indices)}));
    }

    /// ONNX wants the gates in another order, an axis for the direction, and the steps first. The weights are
    /// stored as the model has them, and runtimes rearrange them once, as they load.
    std::string writeRecurrence(const op::Composite& op, const Node& node) {
        const Names x = operands(node);
        const bool isLstm = op.kind == Kind::Lstm;
        const int64_t units = node.shape.back();
        Integers rows;
        for (const int64_t gate : isLstm ? Integers{0, 3, 1, 2} : Integers{1, 0, 2}) {
            for (int64_t unit = 0; unit < units; ++unit) rows.push_back(gate * units + unit);
        }
        const std::string order = onnx_.integers(rows);
        const auto arranged = [&](size_t input) { return onnx_.node("Gather", {x[input], order}); };
        const auto oneDirection = [&](const std::string& weights) {
            return onnx_.node("Unsqueeze", {weights, onnx_.integers({0})});
        };
        const Names inputs{
            onnx_.node("Transpose", {x[0]}, {{"perm", Integers{1, 0, 2}}}), oneDirection(arranged(1)),
            oneDirection(arranged(2)),
            oneDirection(onnx_.node("Concat", {arranged(3), arranged(4)}, {{"axis", int64_t{0}}}))};
        OnnxBuilder::Attributes attributes{{"hidden_size", units}};
        if (!isLstm) attributes.emplace_back("linear_before_reset", int64_t{1});
        const std::string steps = onnx_.node(
            "Squeeze", {onnx_.node(isLstm ? "LSTM" : "GRU", inputs, attributes), onnx_.integers({1})});
        std::string bySample = onnx_.node("Transpose", {steps}, {{"perm", Integers{1, 0, 2}}});
        if (op.givesEveryStep) return bySample;
        const int64_t count = graph_[node.inputs[0]].shape[1];
        return onnx_.node(
            "Flatten", {onnx_.node("Slice", {bySample, onnx_.integers({count - 1}), onnx_.integers({count}),
                                             onnx_.integers({1}), onnx_.integers({1})})});
    }

    /// Levels are unsigned, 128 higher than ours. With signed weights, ONNX Runtime's sums saturate on
    /// processors without VNNI.
    std::string writeQuantisation(const char* type, const Node& node) {
        using onnx::TensorProto;
        constexpr double kShift = 128;
        const Node& source = graph_[node.inputs[0]];
        const Numbers& steps = graph_[node.inputs[1]].as<op::Constant>()->values;
        const double zero = uniformValue(graph_[node.inputs[2]]).value() + kShift;
        if (type == std::string_view("QuantizeLinear") || !source.inputs.empty())
            return onnx_.node(type, {whole(node.inputs[0]), onnx_.scalar(static_cast<float>(steps.front())),
                                     onnx_.wholeNumbers({zero}, {}, TensorProto::UINT8)});
        const auto* bias = source.as<op::Constant>();
        Numbers levels = bias != nullptr ? bias->values : Numbers();
        if (bias == nullptr) {
            for (const float level : model_.weights.at(source.as<op::State>()->name).values)
                levels.push_back(level + kShift);
        }
        const auto held = bias != nullptr ? TensorProto::INT32 : TensorProto::UINT8;
        const Shape list{std::ssize(steps)};
        return onnx_.node(type,
                          {onnx_.wholeNumbers(levels, source.shape, held),
                           onnx_.floats({list, {steps.begin(), steps.end()}}),
                           onnx_.wholeNumbers(Numbers(steps.size(), bias != nullptr ? 0 : zero), list, held)},
                          {{"axis", int64_t{0}}});
    }

    std::string write(const op::Composite& op, const Node& node) {
        if (op.kind == Kind::Lstm || op.kind == Kind::Gru) return writeRecurrence(op, node);
        if (op.kind == Kind::Quantise) return writeQuantisation("QuantizeLinear", node);
        if (op.kind == Kind::Dequantise) return writeQuantisation("DequantizeLinear", node);
        if (op.kind == Kind::InIntegers) return whole(node.inputs[0]);
        const Names x = operands(node);
        if (op.kind == Kind::LayerNorm)
            return onnx_.node("LayerNormalization", x,
                              {{"axis", int64_t{op.axes[0]}}, {"epsilon", static_cast<float>(op.epsilon)}});
        if (op.kind == Kind::Linear) return onnx_.node("Gemm", x, {{"transB", int64_t{1}}});
        if (op.kind == Kind::Softmax) return onnx_.node("Softmax", x, {{"axis", int64_t{op.axes[0]}}});
        if (op.kind == Kind::FrozenBatchNorm) {
            return onnx_.node("BatchNormalization", x, {{"epsilon", static_cast<float>(op.epsilon)}});
        }
        if (op.kind == Kind::Mean) {
            if (node.shape.size() == 4 && op.axes == Axes{2, 3}) return onnx_.node("GlobalAveragePool", x);
            return onnx_.node("ReduceMean", x, {{"axes", integersOf(op.axes)}});
        }
        OnnxBuilder::Attributes attributes = windowAttributes(op.window);
        attributes.emplace_back("group", op.window.groups);
        return onnx_.node("Conv", x, attributes);
    }

    template <class Other>
    std::string write(const Other&, const Node&) {
        refuse();
    }

    [[noreturn]] static void refuse() {
        throw Error("it cannot be written as ONNX. Export to safetensors instead.");
    }

    OnnxBuilder& onnx_;
    const Model& model_;
    const Graph& graph_;
    const std::map<std::string, std::string>& feeds_;
    std::vector<std::string> values_;
    /// Of each value as it is written, which broadcasts to that of its node.
    std::vector<Shape> shapes_;
    std::vector<Layer> layers_;
    std::string zeros_;
};

}  // namespace

Names writeOnnxNodes(OnnxBuilder& builder, const Model& model, const std::vector<Tensor>& outputs,
                     const std::map<std::string, std::string>& feeds) {
    return NodeWriter(builder, model, *outputs.front().graph, feeds).run(outputs);
}

}  // namespace espalier
