#include "core/exchange/source/torch_operations.h"

#include <cmath>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/graph/functions.h"

namespace espalier {
namespace {

using Kind = CompositeKind;

template <class Values>
std::string tuple(const Values& values) {
    return values.size() == 1 ? fmt::format("({},)", values[0])
                              : fmt::format("({})", fmt::join(values, ", "));
}

std::string lengthsOf(const Shape& shape) {
    std::vector<std::string> lengths;
    for (const int64_t length : shape)
        lengths.push_back(length == kBatch ? "batch"
                          : length < 0     ? fmt::format("{} * batch", -length)
                                           : std::to_string(length));
    return tuple(lengths);
}

struct Printer {
    const Graph& graph;
    const Node& node;
    const std::vector<Expression>& x;

    /// Ready to have a method called on it.
    std::string tensor(size_t index) const {
        return x[index].isNumber ? "torch.tensor(" + x[index].text + ")" : x[index].atom();
    }
    std::string argument(size_t index) const { return x[index].isNumber ? tensor(index) : x[index].text; }
    const Shape& shapeOf(size_t index) const { return graph[node.inputs[index]].shape; }

    Expression infix(const char* sign) const {
        return {fmt::format("{} {} {}", x[0].atom(), sign, x[1].atom()), false};
    }
    static Expression truth(const std::string& text) { return {'(' + text + ").float()", true, false, text}; }

    Expression operator()(const op::Map& op) const {
        using enum Function;
        switch (op.function) {
        case Copy:
        case Detach:
            return x[0];
        case Negate:
            return {'-' + x[0].atom(), false};
        case Add:
            return infix("+");
        case Subtract:
            return infix("-");
        case Multiply:
            return infix("*");
        case Divide:
            return infix("/");
        case Pow:
            return infix("**");
        case Less:
            return truth(infix("<").text);
        case Equal:
            return truth(infix("==").text);
        case IsFinite:
            return {tensor(0) + ".isfinite().float()", true, false, tensor(0) + ".isfinite()"};
        case Softplus:
            return {"F.softplus(" + argument(0) + ")"};
        case Min:
        case Max:
            return {fmt::format("torch.{}imum({}, {})", definitionOf(op.function).name, argument(0),
                                argument(1))};
        case Clamp:
            return {x[1].isNumber && x[2].isNumber
                        ? fmt::format("{}.clamp({}, {})", tensor(0), x[1].text, x[2].text)
                        : fmt::format("{}.clamp({}, {})", tensor(0), argument(1), argument(2))};
        case Gate:
            return {fmt::format("torch.where({} <= 0, 0.0, {})", tensor(1), x[0].text)};
        case Select:
            return {fmt::format("torch.where({}, {}, {})",
                                x[0].truth.empty() ? tensor(0) + " != 0" : x[0].truth, x[1].text, x[2].text)};
        case MultiplyAdd:
            return {infix("*").text + " + " + x[2].atom(), false};
        default:
            return {fmt::format("{}.{}()", tensor(0), definitionOf(op.function).name)};
        }
    }

    Expression operator()(const op::Constant& op) const {
        const std::string value = pythonNumber(op.values.front());
        if (node.shape.empty()) return {value, !value.starts_with('-'), true};
        return {fmt::format("torch.full({}, {}, device=device)", lengthsOf(node.shape), value)};
    }

    Expression operator()(const op::Broadcast&) const {
        return {x[0].isNumber
                    ? fmt::format("torch.full({}, {}, device=device)", lengthsOf(node.shape), x[0].text)
                    : tensor(0) + ".expand" + lengthsOf(node.shape)};
    }

    Expression operator()(const op::Reduce& op) const {
        return {fmt::format("{}.{}({}, keepdim=True)", tensor(0),
                            op.reduction == Reduction::Max ? "amax" : "sum", tuple(op.axes))};
    }

    Expression operator()(const op::Reshape&) const {
        if (node.shape.size() == 2 && node.shape[0] == kBatch && shapeOf(0).size() > 2 &&
            shapeOf(0)[0] == kBatch)
            return {tensor(0) + ".flatten(1)"};
        return {tensor(0) + ".reshape" + (node.shape.empty() ? "(())" : lengthsOf(node.shape))};
    }

    Expression operator()(const op::Permute& op) const { return {tensor(0) + ".permute" + tuple(op.order)}; }

    Expression operator()(const op::Slice& op) const {
        const int64_t last = op.start + (node.shape[op.axis] - 1) * op.step;
        std::string before;
        for (int axis = 0; axis < op.axis; ++axis) before += ":, ";
        return {fmt::format("{}[{}{}:{}{}]{}", tensor(0), before, std::min(op.start, last),
                            std::max(op.start, last) + 1,
                            std::abs(op.step) > 1 ? fmt::format(":{}", std::abs(op.step)) : "",
                            op.step < 0 ? fmt::format(".flip({})", op.axis) : "")};
    }

    Expression operator()(const op::Pad& op) const {
        if (op.step != 1) refuse();
        Shape cells(2 * (node.shape.size() - op.axis - 1));
        cells.insert(cells.end(), {op.start, node.shape[op.axis] - op.start - shapeOf(0)[op.axis]});
        return {fmt::format("F.pad({}, {})", argument(0), tuple(cells))};
    }

    Expression operator()(const op::Concat& op) const {
        std::vector<std::string> parts(x.size());
        for (size_t index = 0; index < x.size(); ++index) parts[index] = argument(index);
        return {fmt::format("torch.cat([{}], {})", fmt::join(parts, ", "), op.axis)};
    }

    Expression operator()(const op::Matmul& op) const {
        return {fmt::format("{}{} @ {}{}", tensor(0), op.transposeLeft ? ".mT" : "", tensor(1),
                            op.transposeRight ? ".mT" : ""),
                false};
    }

    /// The image and the padding that PyTorch's own function can add to it.
    std::pair<std::string, Size2d> padded(const Window& window, const char* filler) const {
        const bool isUsual = window.padBefore == window.padAfter &&
                             2 * window.padBefore[0] <= window.size[0] &&
                             2 * window.padBefore[1] <= window.size[1];
        if (isUsual) return {argument(0), window.padBefore};
        return {fmt::format("F.pad({}, {}{})", argument(0),
                            tuple(Shape{window.padBefore[1], window.padAfter[1], window.padBefore[0],
                                        window.padAfter[0]}),
                            filler),
                {}};
    }

    Expression operator()(const op::MaxPool& op) const {
        const auto [image, padding] = padded(op.window, ", value=-math.inf");
        return {fmt::format("F.max_pool2d({}, {}, {}{})", image, tuple(op.window.size),
                            tuple(op.window.stride), padding == Size2d() ? "" : ", " + tuple(padding))};
    }

    /// Only a transposed one, which is cut out of the whole that it spreads to.
    Expression operator()(const op::Conv& op) const {
        const Window& window = op.window;
        if (op.result != op::ConvSide::Image) refuse();
        const auto [top, left] = window.padBefore;
        return {
            fmt::format("F.conv_transpose2d({}, {}, stride={}, groups={}, dilation={})[:, :, {}:{}, {}:{}]",
                        argument(1), argument(0), tuple(window.stride), window.groups, tuple(window.dilation),
                        top, top + node.shape[2], left, left + node.shape[3])};
    }

    Expression operator()(const op::SparseAffine& op) const {
        const std::string sum = fmt::format("sum_rows({}, {}{}) + {}", x[1].text, x[0].text,
                                            x.size() > 3 ? ", " + x[3].text : "", x[2].atom());
        const char* activation = std::array{"", ".relu()", ".clamp(0, 1)",
                                            ".clamp(0, 1).square()"}[static_cast<size_t>(op.activation)];
        return op.activation == op::SparseAffine::Activation::None ? Expression{sum, false}
                                                                   : Expression{'(' + sum + ')' + activation};
    }

    Expression operator()(const op::Cast&) const { return {tensor(0) + ".float()"}; }

    Expression operator()(const op::OneHot&) const {
        return truth(
            fmt::format("{}[..., None] == torch.arange({}, device=device)", tensor(0), node.shape.back()));
    }

    Expression operator()(const op::Composite& op) const {
        if (op.kind == Kind::Softmax) return {fmt::format("{}.softmax({})", tensor(0), op.axes[0])};
        if (op.kind == Kind::Mean)
            return {fmt::format("{}.mean({}, keepdim=True)", tensor(0), tuple(op.axes))};
        const std::string bias = x.size() > 2 ? argument(2) : "None";
        if (op.kind == Kind::Linear)
            return {fmt::format("F.linear({}, {}, {})", argument(0), argument(1), bias)};
        const auto [image, padding] = padded(op.window, "");
        return {fmt::format("F.conv2d({}, {}, {}, {}, {}, {}, {})", image, argument(1), bias,
                            tuple(op.window.stride), tuple(padding), tuple(op.window.dilation),
                            op.window.groups)};
    }

    template <class Other>
    Expression operator()(const Other&) const {
        refuse();
    }

    [[noreturn]] static void refuse() {
        throw Error("it cannot be written in PyTorch. Export to ONNX instead.");
    }
};

}  // namespace

std::string pythonNumber(double value) {
    if (!std::isfinite(value)) return std::isnan(value) ? "math.nan" : value > 0 ? "math.inf" : "-math.inf";
    const std::string digits = fmt::format("{}", static_cast<float>(value));
    return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Expression torchExpression(const Graph& graph, const Node& node, const std::vector<Expression>& operands) {
    return std::visit(Printer{graph, node, operands}, node.op);
}

}  // namespace espalier
