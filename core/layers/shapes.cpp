// Layers that rearrange values without changing them.
#include <algorithm>

#include "core/graph/composites.h"
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"

namespace espalier {
namespace {

using Context = const LayerContext&;
constexpr int64_t kLongest = 1'000'000'000;

Tensor reshapeLayer(Context layer) {
    Shape shape = layer.settings.integers("shape");
    const int64_t values = elementCount(layer.sample());
    const int64_t named = elementCount(shape);
    if (std::ranges::count(shape, -1) == 1 && named > 0) std::ranges::replace(shape, -1, values / named);
    if (shape.empty() || hasBatch(shape) || elementCount(shape) != values) {
        throw Error("shape must hold {} values, since {}. One length may be -1, for the rest.", values,
                    layer.describeInput());
    }
    return reshape(layer.x(), withBatch(shape));
}

Tensor permuteLayer(Context layer) {
    Axes order{0};
    for (const int64_t axis : layer.settings.integers("order")) order.push_back(layer.axis(axis));
    if (!std::ranges::is_permutation(order, allAxes(layer.x().rank()))) {
        throw Error("order must name each axis from 0 to {} once, since {}.", layer.x().rank() - 2,
                    layer.describeInput());
    }
    const Tensor y = permute(layer.x(), order);
    if (layer.mask()) layer.network.masks[y.id] = permute(layer.mask(), order);
    return y;
}

Tensor concatLayer(Context layer) {
    for (size_t input = 1; input < layer.inputs.size(); ++input) {
        Shape other = layer.inputs[input].shape();
        if (std::ssize(other) > layer.axis()) other[layer.axis()] = layer.x().shape()[layer.axis()];
        if (other == layer.x().shape()) continue;
        throw Error("all other axes must be equal, but {} and {}. Choose another axis, or flatten both.",
                    layer.describeInput(0), layer.describeInput(input));
    }
    const Tensor y = concat(layer.inputs, layer.axis());
    for (size_t input = 0; input < layer.inputs.size(); ++input) {
        const Tensor mask = maskAlong(layer, layer.axis(), input);
        if (!mask) continue;
        if (input + 1 < layer.inputs.size())
            throw Error("it cannot put steps after {}, since recordings may differ in length. Make that its "
                        "last input.",
                        inQuotes(layer.inputNames[input]));
        withLengths(
            layer, y, layer.axis(),
            lengthsOf(mask) + static_cast<double>(y.shape()[layer.axis()] - mask.shape()[layer.axis()]));
    }
    return y;
}

/// As in Python.
Tensor sliceLayer(Context layer) {
    const int64_t length = layer.x().shape()[layer.axis()];
    const int64_t step = layer.settings.integer("step");
    const auto bound = [&](std::string_view setting, bool upper) {
        const int64_t before = step < 0 ? 1 : 0;
        if (!layer.settings.word(setting).empty()) return (upper ? length : 0) - before;
        const int64_t given = layer.settings.integer(setting);
        return std::clamp(given < 0 ? given + length : given, -before, length - before);
    };
    const int64_t start = bound("start", step < 0);
    const int64_t count =
        step == 0 ? 0 : (bound("stop", step > 0) - start + step - (step > 0 ? 1 : -1)) / step;
    if (count < 1)
        throw Error("it selects nothing from an axis of length {}. Put start before stop, and use a step "
                    "other than 0.",
                    length);
    const Tensor y = slice(layer.x(), layer.axis(), start, count, step),
                 mask = maskAlong(layer, layer.axis());
    if (!mask) return y;
    const auto isFromEnd = [&](const char* setting) {
        return layer.settings.word(setting).empty() && layer.settings.integer(setting) < 0;
    };
    if (step < 0 || isFromEnd("start")) refusePadding(layer, layer.axis(), "count steps from the end");
    const auto dropped =
        static_cast<double>(start - (isFromEnd("stop") ? layer.settings.integer("stop") : 0));
    return withLengths(layer, y, layer.axis(),
                       (lengthsOf(mask) - (dropped + 0.5)) * (1 / static_cast<double>(step)));
}

Tensor padAxis(Tensor x, int axis, const Size2d& cells, std::string_view mode) {
    const int64_t length = x.shape()[axis];
    if (mode == "zero") return pad(x, axis, cells[0], cells[0] + length + cells[1]);
    if (mode == "reflect" && std::ranges::max(cells) >= length)
        throw Error("it can reflect at most {} cells of an axis of length {}.", length - 1, length);
    std::vector parts{x};
    for (const int side : {0, 1}) {
        if (cells[side] == 0) continue;
        Shape shape = x.shape();
        shape[axis] = cells[side];
        parts.insert(side == 0 ? parts.begin() : parts.end(),
                     mode == "reflect" ? slice(x, axis, side == 0 ? cells[0] : length - 2, cells[side], -1)
                                       : broadcast(slice(x, axis, side * (length - 1), 1), shape));
    }
    return concat(parts, axis);
}

/// Every axis after the channels, or the only one.
Axes spatialAxes(Context layer) {
    Axes axes = allAxes(layer.x().rank());
    axes.erase(axes.begin(), axes.begin() + std::min(2, layer.x().rank() - 1));
    return axes;
}

/// A list setting with one number for each of `count` axes.
Integers perAxis(Context layer, std::string_view setting, size_t count) {
    Integers values = layer.settings.integers(setting);
    if (values.size() == 1) values.resize(count, values.front());
    if (values.size() != count)
        throw Error("{} must be one number or {}, since {}.", setting, count, layer.describeInput());
    return values;
}

Tensor padLayer(Context layer) {
    const Axes axes = spatialAxes(layer);
    const Integers before = perAxis(layer, "before", axes.size());
    const Integers after = perAxis(layer, "after", axes.size());
    Tensor x = layer.x();
    for (size_t index = 0; index < axes.size(); ++index)
        x = padAxis(x, axes[index], {before[index], after[index]}, layer.settings.word("mode"));
    if (!maskAlong(layer, 2)) return x;
    if (after[0] > 0 && layer.settings.word("mode") != "zero")
        refusePadding(layer, 2, "repeat the last steps");
    return withLengths(layer, x, 2, lengthsOf(layer.mask()) + static_cast<double>(before[0] + after[0]));
}

/// With a new axis of this length after `axis`.
Shape withAxisAfter(Shape shape, int axis, int64_t length) {
    shape.insert(shape.begin() + axis + 1, length);
    return shape;
}

Tensor mergeWithNext(Tensor x, int axis) {
    Shape shape = x.shape();
    shape[axis] *= shape[axis + 1];
    shape.erase(shape.begin() + axis + 1);
    return reshape(x, shape);
}

Tensor repeatCells(Tensor x, int axis, int64_t factor) {
    const Tensor cells = reshape(x, withAxisAfter(x.shape(), axis, 1));
    return mergeWithNext(broadcast(cells, withAxisAfter(x.shape(), axis, factor)), axis);
}

/// Each cell is spread as a pyramid. At the border, where less than a whole arrives, the rest is made up.
Tensor interpolate(Tensor x, Size2d factors) {
    Window window{.stride = factors, .groups = x.shape()[1]};
    Shape shape = x.shape();
    std::array<Numbers, 2> slopes, corrections;
    for (const int axis : {0, 1}) {
        const int64_t factor = factors[axis], size = window.size[axis] = 2 * factor - factor % 2;
        window.padBefore[axis] = window.padAfter[axis] = factor / 2;
        for (int64_t cell = 0; cell < size; ++cell)
            slopes[axis].push_back(1 - static_cast<double>(std::abs(2 * cell + 1 - size)) /
                                           static_cast<double>(2 * factor));
        Numbers& own = corrections[axis] = Numbers(shape[2 + axis] *= factor, 1);
        for (int64_t cell = 0; cell < factor / 2; ++cell)
            own[cell] = own[own.size() - 1 - cell] = 1 / slopes[axis][cell + factor / 2];
    }
    Numbers pyramids;
    for (int64_t cell = 0; cell < window.groups * window.size[0] * window.size[1]; ++cell)
        pyramids.push_back(slopes[0][cell / window.size[1] % window.size[0]] *
                           slopes[1][cell % window.size[1]]);
    Graph& graph = *x.graph;
    return transposedConv(x, constant(graph, pyramids, {window.groups, 1, window.size[0], window.size[1]}),
                          window, shape) *
           constant(graph, corrections[0], {shape[2], 1}) * constant(graph, corrections[1], {shape[3]});
}

Tensor upsample(Context layer) {
    const Axes axes = spatialAxes(layer);
    const Integers factors = perAxis(layer, "factor", axes.size());
    Tensor x = layer.x();
    if (layer.settings.word("mode") == "bilinear") {
        layer.requireRank(3, "an image of [channels, height, width] to be bilinear");
        x = interpolate(x, {factors[0], factors[1]});
    } else {
        for (size_t index = 0; index < axes.size(); ++index) x = repeatCells(x, axes[index], factors[index]);
    }
    for (const int axis : layer.inputs.size() > 1 ? axes : Axes()) {
        const Shape& wanted = layer.inputs[1].shape();
        if (std::ssize(wanted) != x.rank() || wanted[axis] > x.shape()[axis])
            throw Error(
                "it gives {}, which cannot be cut to the size of its second input: {}. Raise the factor.",
                describe(withoutBatch(x.shape())), layer.describeInput(1));
        if (wanted[axis] < x.shape()[axis]) x = slice(x, axis, 0, wanted[axis]);
    }
    if (!maskAlong(layer, 2)) return x;
    const Tensor wanted = layer.inputs.size() > 1 ? maskAlong(layer, 2, 1) : Tensor();
    return withLengths(
        layer, x, 2, wanted ? lengthsOf(wanted) : lengthsOf(layer.mask()) * static_cast<double>(factors[0]));
}

Tensor splitEvenOdd(Context layer) {
    refusePadding(layer, layer.axis(), "halve the steps");
    const int64_t length = layer.x().shape()[layer.axis()];
    if (length % 2 != 0)
        throw Error("the axis must have an even length, but {}. Pad it, or choose another.",
                    layer.describeInput());
    return slice(layer.x(), layer.axis(), layer.settings.word("part") == "odd" ? 1 : 0, length / 2, 2);
}

Tensor mergeEvenOdd(Context layer) {
    refusePadding(layer, layer.axis(), "interleave steps");
    if (layer.sample(0) != layer.sample(1))
        throw Error("inputs must have equal shapes, but {} and {}.", layer.describeInput(0),
                    layer.describeInput(1));
    const Shape cells = withAxisAfter(layer.x().shape(), layer.axis(), 1);
    return mergeWithNext(
        concat({reshape(layer.inputs[0], cells), reshape(layer.inputs[1], cells)}, layer.axis() + 1),
        layer.axis());
}

Tensor selectLayer(Context layer) {
    const Preprocessed& choice = layer.indexField(1);
    Shape shape = layer.x().shape();
    if (layer.sample(1) != Shape{1} || shape[1] % choice.vocabulary != 0) {
        throw Error("it needs one index, and a first axis that divides into its {} choices, but {} and {}.",
                    choice.vocabulary, layer.describeInput(1), layer.describeInput(0));
    }
    const Tensor chosen = reshape(oneHot(choice.values, choice.vocabulary), {kBatch, choice.vocabulary, 1});
    const Tensor parts =
        reshape(layer.x(), {kBatch, choice.vocabulary, elementCount(shape) / choice.vocabulary});
    shape[1] /= choice.vocabulary;
    return reshape(sum(select(chosen, parts, scalar(parts, 0)), {1}), shape);
}

Setting boundSetting(std::string name, std::string help) {
    return Setting::integer(std::move(name), 0, -kLongest, kLongest, std::move(help))
        .orWords({"edge"})
        .withDefault("edge");
}

}  // namespace

LayerDefinitions shapeLayers() {
    constexpr Family kFamily = Family::Shaping;
    const std::string each = " One number, or one for each axis after the channels.";
    return {
        {"flatten",
         kFamily,
         "Lays a sample out as one list of numbers.",
         {},
         [](Context layer) { return reshape(layer.x(), {kBatch, elementCount(layer.sample())}); }},
        {"reshape",
         kFamily,
         "Gives the same values another shape.",
         {Setting::integers("shape", {-1}, -1, kLongest,
                            "Of one sample. One length may be -1, for the rest.")},
         reshapeLayer},
        {"permute",
         kFamily,
         "Puts the axes in another order.",
         {Setting::integers("order", {1, 0}, -8, 7, "The old axes, in their new order.")},
         permuteLayer},
        {"concat",
         kFamily,
         "Joins its inputs end to end.",
         {axisSetting(0, "The axis that grows.")},
         concatLayer,
         2,
         LayerDefinition::kAnyNumber},
        {"slice",
         kFamily,
         "Keeps a part of one axis, as in Python.",
         {axisSetting(0, "The axis that is cut."), boundSetting("start", "The first place kept."),
          boundSetting("stop", "The first place not kept."),
          Setting::integer("step", 1, -kLongest, kLongest,
                           "The distance between places kept; backwards if negative.")},
         sliceLayer},
        {"select",
         kFamily,
         "Cuts the first axis into equal parts, and keeps the one that its second input names.",
         {},
         selectLayer,
         2,
         2},
        {"pad",
         kFamily,
         "Adds cells around a signal or an image.",
         {Setting::word("mode", {"zero", "reflect", "replicate"}, "What the new cells hold."),
          Setting::integers("before", {1}, 0, 100'000, "Cells in front." + each),
          Setting::integers("after", {1}, 0, 100'000, "Cells behind." + each)},
         padLayer},
        {"upsample",
         kFamily,
         "Makes a signal or an image larger. With a second input, such as a skip, it is then cut to the size "
         "of that.",
         {Setting::integers("factor", {2}, 1, 1024, "How many times." + each),
          Setting::word("mode", {"nearest", "bilinear"},
                        "Whether cells are repeated, or blended as in PyTorch.")},
         upsample,
         1,
         2},
        {"split_even_odd",
         kFamily,
         "Keeps every second row or column.",
         {Setting::word("part", {"even", "odd"}, "Which, counted from 0."),
          axisSetting(-1, "The axis that is halved.")},
         splitEvenOdd},
        {"merge_even_odd",
         kFamily,
         "Interleaves even rows or columns with odd ones.",
         {axisSetting(-1, "The axis that is doubled.")},
         mergeEvenOdd,
         2,
         2},
    };
}

}  // namespace espalier
