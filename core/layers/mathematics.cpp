// Arithmetic on tensors: functions of one, of two, matrix products and reductions.
#include <algorithm>
#include <cmath>

#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

namespace espalier {
namespace {

using Context = const LayerContext&;
constexpr Family kFamily = Family::Mathematics;

LayerDefinition unary(std::string type, Function function, std::string help) {
    return {std::move(type), kFamily, std::move(help), {}, [function](Context layer) {
                return map(function, {layer.x()});
            }};
}

/// Gives all inputs one rank, with the new axes after the batch or at the end.
std::vector<Tensor> aligned(Context layer) {
    const int rank = std::ranges::max(layer.inputs, {}, &Tensor::rank).rank();
    std::vector<Tensor> operands;
    for (const Tensor input : layer.inputs) {
        Shape shape = input.shape();
        shape.insert(layer.settings.word("align") == "leading" ? shape.end() : shape.begin() + 1,
                     rank - input.rank(), 1);
        for (size_t other = 0; other < operands.size(); ++other) {
            const auto fits = [](int64_t a, int64_t b) { return a == b || a == 1 || b == 1; };
            if (std::ranges::equal(shape, operands[other].shape(), fits)) continue;
            throw Error("lengths must be equal or 1, but {} and {}. {}", layer.describeInput(other),
                        layer.describeInput(operands.size()),
                        input.rank() != layer.inputs[other].rank() ? "Set align, or reshape one of them."
                        : rank == 4
                            ? "Match their filters and strides, or put a 1×1 convolution on one branch."
                            : "Match their units, or put a dense layer on one branch.");
        }
        operands.push_back(reshape(input, shape));
    }
    return operands;
}

Tensor combine(Context layer, Function function) {
    std::vector<Tensor> operands = aligned(layer);
    if (layer.settings.word("scalar").empty()) {
        operands.insert(layer.settings.flag("scalar_first") ? operands.begin() : operands.end(),
                        scalar(layer.x(), layer.settings.number("scalar")));
    }
    if (operands.size() < 2)
        throw Error("it needs 2 inputs, but has 1. Wire another layer's output to it, or set its scalar.");
    Tensor total = operands.front();
    for (size_t index = 1; index < operands.size(); ++index) total = map(function, {total, operands[index]});
    return total;
}

Setting alignSetting() {
    return Setting::word(
        "align", {"trailing", "leading"},
        R"(Which axes are matched when ranks differ. "trailing" is NumPy's rule; "leading" suits a value for each channel.)");
}

LayerDefinition binary(std::string type, Function function, std::string help,
                       int mostInputs = LayerDefinition::kAnyNumber) {
    return {std::move(type),
            kFamily,
            std::move(help),
            {Setting::number("scalar", 0, -1e30, 1e30, "A number that stands in for another input.")
                 .orWords({"none"})
                 .withDefault("none"),
             Setting::flag("scalar_first", false, "Puts the scalar on the left."), alignSetting()},
            [function](Context layer) { return combine(layer, function); },
            1,
            mostInputs};
}

Tensor clampLayer(Context layer) {
    const double least = layer.settings.number("min");
    const double most = layer.settings.number("max");
    if (least > most) throw Error("min must be at most max, {}.", most);
    return clamp(layer.x(), least, most);
}

/// As in NumPy, a list is a row on the left and a column on the right, and leading axes broadcast.
Tensor product(Context layer) {
    std::array<Shape, 2> shapes{layer.sample(0), layer.sample(1)};
    const std::array isList{shapes[0].size() == 1, shapes[1].size() == 1};
    const op::Matmul flips{layer.settings.flag("transpose_left") && !isList[0],
                           layer.settings.flag("transpose_right") && !isList[1]};
    if (isList[0]) shapes[0].insert(shapes[0].begin(), 1);
    if (isList[1]) shapes[1].push_back(1);
    if (shapes[0].rbegin()[flips.transposeLeft ? 1 : 0] != shapes[1].rbegin()[flips.transposeRight ? 0 : 1]) {
        throw Error("inner lengths must be equal, but {} and {}. Transpose one side, or change its size.",
                    layer.describeInput(0), layer.describeInput(1));
    }
    const Shape leading =
        broadcastShapes({shapes[0].begin(), shapes[0].end() - 2}, {shapes[1].begin(), shapes[1].end() - 2});
    std::array<Tensor, 2> sides;
    for (const int side : {0, 1}) {
        Shape full = withBatch(leading);
        full.insert(full.end(), shapes[side].end() - 2, shapes[side].end());
        sides[side] = broadcast(
            reshape(layer.inputs[side], withBatch(padRank(shapes[side], leading.size() + 2))), full);
    }
    const Tensor y = matmul(sides[0], sides[1], flips);
    Shape sample = withoutBatch(y.shape());
    if (isList[0]) sample.erase(sample.end() - 2);
    if (isList[1]) sample.pop_back();
    return reshape(y, withBatch(padRank(sample, 1)));
}

/// `mask` is none, or 0 for the values to leave out.
using ReduceOver = Tensor (*)(Tensor x, Tensor mask, const Axes& axes);

Tensor reduceLayer(Context layer, ReduceOver over) {
    const std::string_view word = layer.settings.word("axis");
    std::vector<bool> reduced(layer.x().rank(), word == "all");
    reduced[0] = word == "batch" || layer.settings.flag("with_batch");
    for (const int64_t axis : word.empty() ? layer.settings.integers("axis") : Integers())
        reduced[layer.axis(axis)] = true;
    Axes axes = allAxes(reduced.size());
    std::erase_if(axes, [&](int axis) { return !reduced[axis]; });
    Shape sample;
    for (size_t axis = 1; axis < reduced.size(); ++axis) {
        if (!reduced[axis] || layer.settings.flag("keep_axes"))
            sample.push_back(reduced[axis] ? 1 : layer.x().shape()[axis]);
    }
    sample = padRank(sample, 1);
    const Tensor mask = layer.mask();
    const Tensor y = over(layer.x(), mask && reduced[stepsAxisOf(mask)] ? mask : Tensor(), axes);
    if (!reduced[0]) return reshape(y, withBatch(sample));
    layer.network.batchReductions.push_back(layer.index);
    return broadcast(reshape(y, sample), withBatch(sample));  // Every sample gets the batch's value.
}

LayerDefinition reduction(std::string type, const std::string& verb, ReduceOver over) {
    return {std::move(type),
            kFamily,
            verb + " over some axes.",
            {Setting::integers("axis", {}, -8, 7, R"(Axes of a sample, "all" of them, or the "batch".)")
                 .orWords({"all", "batch"})
                 .withDefault("all"),
             Setting::flag("with_batch", false,
                           "Takes in the batch as well. The result may then lead to a loss only."),
             Setting::flag("keep_axes", false, "Keeps those axes, with length 1.")},
            [over](Context layer) { return reduceLayer(layer, over); }};
}

}  // namespace

LayerDefinitions mathematicsLayers() {
    return {
        binary("add", Function::Add, "Adds its inputs, as in a skip connection."),
        binary("subtract", Function::Subtract, "The first input minus the second.", 2),
        binary("multiply", Function::Multiply, "Multiplies its inputs, value by value."),
        binary("divide", Function::Divide, "The first input divided by the second.", 2),
        binary("min", Function::Min, "The smallest of its inputs, value by value."),
        binary("max", Function::Max, "The largest of its inputs, value by value."),
        binary("pow", Function::Pow, "The first input to the power of the second.", 2),
        binary("less", Function::Less, "1 where the first input is below the second, and else 0.", 2),
        binary("equal", Function::Equal, "1 where its inputs are equal, and else 0.", 2),
        {"where",
         kFamily,
         "Its second input where the first is not 0, and else its third.",
         {alignSetting()},
         [](Context layer) { return map(Function::Select, aligned(layer)); },
         3,
         3},
        unary("negate", Function::Negate, "Changes the sign."),
        unary("abs", Function::Abs, "Drops the sign."),
        unary("sqrt", Function::Sqrt, "The square root."),
        unary("exp", Function::Exp, "e to the power of each value."),
        unary("log", Function::Log, "The natural logarithm."),
        unary("sin", Function::Sin, "The sine."),
        unary("cos", Function::Cos, "The cosine."),
        unary("erf", Function::Erf, "The error function."),
        unary("sinh", Function::Sinh, "The hyperbolic sine."),
        unary("cosh", Function::Cosh, "The hyperbolic cosine."),
        unary("asinh", Function::Asinh, "The inverse hyperbolic sine."),
        unary("acosh", Function::Acosh, "The inverse hyperbolic cosine."),
        {"clamp",
         kFamily,
         "Holds each value between two limits.",
         {Setting::number("min", -1, -1e30, 1e30, "The lower limit."),
          Setting::number("max", 1, -1e30, 1e30, "The upper limit.")},
         clampLayer},
        {"matmul",
         kFamily,
         "The matrix product of two inputs, sample by sample.",
         {Setting::flag("transpose_left", false, "Swaps the first input's last two axes."),
          Setting::flag("transpose_right", false, "Swaps the second input's last two axes.")},
         product,
         2,
         2},
        reduction("sum", "Adds up", sumOver),
        reduction("mean", "Averages", meanOver),
        reduction("reduce_max", "Keeps the largest value", maxOver),
        unary("stop_gradient", Function::Detach, "Passes values on, but no gradient back."),
    };
}

}  // namespace espalier
