// Convolutions and poolings, over signals or images.
#include <algorithm>

#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = NetworkBuilder&;

/// Each list has a number for each axis after the channels.
struct Slide {
    Integers size, stride, dilation, before, after;

    Slide(C call, const Integers& usualSize) {
        const size_t axes = std::max<size_t>(call[0].shape.size(), 2) - 2;
        if (axes < 1 || axes > 2)
            throw Error("it can be imported only over one or two axes, but has {}.", axes);
        const auto list = [&](const char* name, const Integers& defaultValue, size_t count, int64_t least) {
            Integers values = call.integers(name, defaultValue);
            if (values.size() != count || std::ranges::min(values) < least || std::ranges::max(values) > 4096)
                throw Error("its {} must be {} numbers from {} to 4096.", name, count, least);
            return values;
        };
        size = list("kernel_shape", usualSize, axes, 1);
        stride = list("strides", Integers(axes, 1), axes, 1);
        dilation = list("dilations", Integers(axes, 1), axes, 1);
        before = list("pads", Integers(2 * axes), 2 * axes, 0);
        after.assign(before.begin() + std::ssize(size), before.end());
        before.resize(axes);
    }

    int64_t span(size_t axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
    std::string type(const std::string& stem) const { return fmt::format("{}{}d", stem, size.size()); }

    void padAutomatically(C call) {
        const std::string rule = call.word("auto_pad", "NOTSET");
        for (size_t axis = 0; rule.starts_with("SAME") && axis < size.size(); ++axis) {
            const int64_t length = call[0].shape[2 + axis];
            const int64_t needed =
                std::max<int64_t>(0, (length - 1) / stride[axis] * stride[axis] + span(axis) - length);
            before[axis] = rule == "SAME_UPPER" ? needed / 2 : needed - needed / 2;
            after[axis] = needed - before[axis];
        }
    }

    Shape resultOf(const OnnxValue& x, int64_t channels) const {
        Shape shape{1, channels};
        for (size_t axis = 0; axis < size.size(); ++axis) {
            const int64_t room = x.shape[2 + axis] + before[axis] + after[axis] - span(axis);
            shape.push_back(room < 0 ? 0 : room / stride[axis] + 1);
        }
        return shape;
    }

    OnnxValue pad(S builder, const OnnxValue& x, const std::string& mode, int64_t sign = 1) const {
        Integers front{0, 0}, back{0, 0};
        for (size_t axis = 0; axis < size.size(); ++axis) {
            front.push_back(sign * before[axis]);
            back.push_back(sign * after[axis]);
        }
        return padded(builder, x, front, back, mode);
    }

    /// Layers pad both sides alike.
    bool isEven() const { return before == after; }
    Value padding(const Value& none) const {
        return isEven() && std::ranges::max(before) > 0 ? before : none;
    }
};

LayerSpec convolutionSpec(C call, const Slide& slide, const std::string& stem, int64_t filters) {
    LayerSpec spec{slide.type(stem),
                   {},
                   {{"filters", filters},
                    {"kernel", slide.size},
                    {"stride", slide.stride},
                    {"dilation", slide.dilation},
                    {"groups", call.integer("group", 1)},
                    {"bias", call.has(2)}},
                   {{"weight", arrayOf(call.known(1), call[1].shape)}}};
    if (call.has(2)) spec.weights["bias"] = arrayOf(call.known(2), {filters});
    return spec;
}

Slide slideOfWeight(C call) {
    if (call[1].rank() < 3) throw Error("its weight has too few axes.");
    return {call, {call[1].shape.begin() + 2, call[1].shape.end()}};
}

OnnxValues convolve(C call, S builder) {
    Slide slide = slideOfWeight(call);
    slide.padAutomatically(call);
    return {builder.eachSample(call[0], [&](const OnnxValue& x) {
        LayerSpec spec = convolutionSpec(call, slide, "conv", call[1].shape[0]);
        spec.from = {builder.layerOf(slide.isEven() ? x : slide.pad(builder, x, "zero"))};
        spec.settings["padding"] = slide.padding("valid");
        return builder.add(std::move(spec), slide.resultOf(x, call[1].shape[0]));
    })};
}

OnnxValues spread(C call, S builder) {
    const Slide slide = slideOfWeight(call);
    const Integers extra = call.integers("output_padding", Integers(slide.size.size()));
    const int64_t groups = call.integer("group", 1);
    if (call.word("auto_pad", "NOTSET").starts_with("SAME"))
        throw Error("its padding must be spelt out, not automatic.");
    if (extra.size() != slide.size.size() || std::ranges::max(extra) > 4096 || groups < 1 ||
        groups > call[1].shape[0])
        throw Error("its output_padding or group does not fit.");
    return {builder.eachSample(call[0], [&](const OnnxValue& x) {
        Shape shape{1, call[1].shape[1] * groups};
        for (size_t axis = 0; axis < extra.size(); ++axis)
            shape.push_back((x.shape[2 + axis] - 1) * slide.stride[axis] + slide.span(axis) + extra[axis] -
                            (slide.isEven() ? 2 * slide.before[axis] : 0));
        LayerSpec spec = convolutionSpec(call, slide, "conv_transpose", shape[1]);
        spec.from = {builder.layerOf(x)};
        spec.settings.insert({{"padding", slide.padding(int64_t{0})}, {"output_padding", extra}});
        const OnnxValue whole = builder.add(std::move(spec), shape);
        return slide.isEven() ? whole : slide.pad(builder, whole, "zero", -1);
    })};
}

/// For each window, the cells that it has over those that ONNX divides by.
OnnxValue shareOfCells(const Slide& slide, const Shape& image, const Shape& result,
                       const Integers& givenAfter, bool countsPadding) {
    ConstantTensor factors{Type::Real, {result.begin() + 2, result.end()}};
    for (int64_t index = 0; index < elementCount(factors.shape); ++index) {
        double factor = 1;
        for (size_t axis = 0; axis < slide.size.size(); ++axis) {
            const int64_t start =
                (axis + 1 == slide.size.size() ? index % result.back() : index / result.back()) *
                    slide.stride[axis] -
                slide.before[axis];
            const int64_t end =
                std::min(start + slide.size[axis], image[2 + axis] + (countsPadding ? givenAfter[axis] : 0));
            factor *= static_cast<double>(slide.size[axis]) /
                      static_cast<double>(end - (countsPadding ? start : std::max<int64_t>(start, 0)));
        }
        factors.values.push_back(factor);
    }
    return OnnxValue(std::move(factors));
}

OnnxValues pool(C call, S builder) {
    const bool isMax = call.type() == "MaxPool", countsPadding = call.integer("count_include_pad", 0) != 0;
    Slide slide(call, {});
    slide.padAutomatically(call);
    call.integer("storage_order", 0);
    const Integers givenAfter = slide.after;
    for (size_t axis = 0; axis < slide.size.size(); ++axis) {
        if (slide.dilation[axis] != 1 || std::max(slide.before[axis], slide.after[axis]) >= slide.size[axis])
            throw Error("it can be imported only with no dilation, and less padding than its window.");
        const int64_t reach = call[0].shape[2 + axis] + slide.before[axis],
                      room = reach + slide.after[axis] - slide.size[axis];
        // Rounding up adds a window, unless that would start in the padding.
        if (call.integer("ceil_mode", 0) != 0 && room > 0 && roundUp(room, slide.stride[axis]) < reach)
            slide.after[axis] += roundUp(room, slide.stride[axis]) - room;
    }
    const bool isDirect = slide.isEven() && (!countsPadding || std::ranges::max(slide.before) == 0);
    return {builder.eachSample(call[0], [&](const OnnxValue& x) {
        const Shape shape = slide.resultOf(x, x.shape[1]);
        // A window that reaches past the edge holds the edge, so repeating that changes no maximum.
        OnnxValue pooled = builder.add(
            {slide.type(isMax ? "max_pool" : "avg_pool"),
             {builder.layerOf(isDirect ? x : slide.pad(builder, x, isMax ? "replicate" : "zero"))},
             {{"size", slide.size},
              {"stride", slide.stride},
              {"padding", isDirect ? slide.padding("valid") : "valid"}}},
            shape);
        if (isDirect || isMax) return pooled;
        if (elementCount(shape) / shape[1] > 1 << 24) throw Error("its result is too large.");
        const OnnxValue factors = shareOfCells(slide, x.shape, shape, givenAfter, countsPadding);
        return factors.uniform() == 1 ? pooled : builder.binary("multiply", pooled, factors);
    })};
}

Translation globalPool(const std::string& type) {
    return [type](C call, S builder) {
        Integers axes;
        for (int64_t axis = 2; axis < call[0].rank(); ++axis) axes.push_back(axis);
        return OnnxValues{builder.reduce(type, call[0], axes)};
    };
}

}  // namespace

Translations slidingOperators() {
    return {{"Conv", convolve},
            {"ConvTranspose", spread},
            {"MaxPool", pool},
            {"AveragePool", pool},
            {"GlobalAveragePool", globalPool("mean")},
            {"GlobalMaxPool", globalPool("reduce_max")}};
}

}  // namespace espalier::onnx_in
