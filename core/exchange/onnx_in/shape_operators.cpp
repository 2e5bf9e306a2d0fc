// Operators that rearrange values without changing them.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = NetworkBuilder&;

Integers run(int64_t first, int64_t count, int64_t step = 1) {
    constexpr int64_t kLongest = 1 << 24;
    if (count > kLongest) throw Error("it cuts an axis that is longer than the limit of {}.", kLongest);
    Integers indices(std::max<int64_t>(count, 0));
    for (int64_t index = 0; index < count; ++index) indices[index] = first + index * step;
    return indices;
}

void dropBatch(Shape& shape, int64_t values, const FixedBatch& batch) {
    if (batch.size == 1 || shape.empty()) return;
    if (hasBatch(shape) ? shape[0] != batch.size : elementCount(shape) / batch.size != values) return;
    const auto holder = batch.standsAlone ? std::ranges::find(shape, batch.size) : shape.end();
    const auto multiple =
        std::ranges::find_if(shape, [&](int64_t length) { return length % batch.size == 0; });
    if (multiple != shape.end()) *(holder != shape.end() ? holder : multiple) /= batch.size;
}

OnnxValues reshape(C call, S builder) {
    Shape shape = call.known(1).integers();
    if (!call[0].known) dropBatch(shape, elementCount(call[0].shape), builder.fixedBatch);
    const bool zeroCopies = call.integer("allowzero", 0) == 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 0 && zeroCopies && axis < call[0].shape.size()) shape[axis] = call[0].shape[axis];
    }
    if (const int64_t named = elementCount(shape); std::ranges::count(shape, -1) == 1 && named > 0)
        std::ranges::replace(shape, -1, elementCount(call[0].shape) / named);
    return {call[0].reshaped(shape)};
}

OnnxValues flatten(C call, S /*builder*/) {
    const Shape& shape = call[0].shape;
    const int64_t given = call.integer("axis", 1),
                  axis = given == call[0].rank() ? given : axisAmong(given, call[0].rank());
    return {call[0].reshaped({elementCount({shape.begin(), shape.begin() + axis}),
                              elementCount({shape.begin() + axis, shape.end()})})};
}

OnnxValues squeeze(C call, S /*builder*/) {
    Shape shape = call[0].shape;
    const std::optional<Integers> axes = call.list(1, "axes");
    for (const int64_t axis : axes.value_or(Integers())) shape[axisAmong(axis, call[0].rank())] = -1;
    std::erase(shape, axes ? -1 : 1);
    return {call[0].reshaped(shape)};
}

OnnxValues unsqueeze(C call, S /*builder*/) {
    const Integers axes = call.list(1, "axes").value_or(Integers());
    Shape shape(call[0].shape.size() + axes.size(), -1);
    for (const int64_t axis : axes) shape[axisAmong(axis, std::ssize(shape))] = 1;
    for (const int64_t length : call[0].shape) *std::ranges::find(shape, -1) = length;
    return {call[0].reshaped(shape)};
}

OnnxValues concat(C call, S builder) {
    OnnxValues parts;
    for (size_t index = 0; index < call.count(); ++index) {
        // No layer can be empty, and an empty part adds nothing.
        if (index == 0 || !call[index].known || !call[index].known->values.empty() ||
            call[index].type == Type::Text)
            parts.push_back(call[index]);
    }
    return {builder.concat(parts, axisAmong(call.integer("axis", 0), call[0].rank()))};
}

OnnxValues slice(C call, S builder) {
    const Integers starts = call.list(1, "starts").value_or(Integers()),
                   ends = call.list(2, "ends").value_or(Integers());
    const Integers axes = call.list(3, "axes").value_or(run(0, std::ssize(starts))),
                   steps = call.list(4, "steps").value_or(Integers(starts.size(), 1));
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size() ||
        std::ranges::count(steps, 0) > 0)
        throw Error("its starts, ends, axes and steps do not match.");
    OnnxValue x = call[0];
    for (size_t index = 0; index < starts.size(); ++index) {
        const int64_t axis = axisAmong(axes[index], x.rank()), length = x.shape[axis], step = steps[index],
                      back = step < 0 ? 1 : 0;
        const auto within = [&](int64_t bound, int64_t least) {
            return std::max(least, std::min(bound < 0 ? bound + length : bound, length - back));
        };
        const int64_t start = within(starts[index], 0),
                      distance = (within(ends[index], -back) - start) * (step < 0 ? -1 : 1);
        x = builder.slice(x, axis, run(start, distance > 0 ? divideUp(distance, std::abs(step)) : 0, step));
    }
    return {x};
}

OnnxValues split(C call, S builder) {
    const int64_t axis = axisAmong(call.integer("axis", 0), call[0].rank()), length = call[0].shape[axis];
    const auto count = static_cast<int64_t>(std::max<size_t>(call.outputs(), 1));
    call.require("num_outputs", count);
    OnnxValues parts;
    int64_t start = 0;
    for (const int64_t size : call.list(1, "split").value_or(Integers(count, divideUp(length, count)))) {
        const Integers indices = run(start, std::min(size, length - start));
        parts.push_back(builder.slice(call[0], axis, indices));
        start += std::ssize(indices);
    }
    return parts;
}

OnnxValues gather(C call, S builder) {
    const OnnxValue &table = call[0], &indices = call[1];
    const int64_t axis = axisAmong(call.integer("axis", 0), table.rank());
    Shape shape = table.shape;
    shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
    if (indices.known) {
        Integers positions = call.known(1).integers();
        for (int64_t& index : positions) index = axisAmong(index, table.shape[axis]);
        return {builder.slice(table, axis, positions).reshaped(shape)};
    }
    if (axis != 0 || table.rank() != 2)
        throw Error("with indices from the model's inputs, it can only take rows of a matrix.");
    builder.setFeatures(indices, table.shape[0]);
    return {builder.add({"embedding",
                         {indices.layer},
                         {{"units", table.shape[1]}},
                         {{"weight", arrayOf(call.known(0), table.shape)}}},
                        shape, {elementCount(indices.shape), table.shape[1]})};
}

OnnxValues tile(C call, S builder) {
    const Integers repeats = call.known(1).integers();
    if (std::ssize(repeats) != call[0].rank()) throw Error("it needs a number of repeats for each axis.");
    OnnxValue x = call[0];
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
        if (repeats[axis] < 1 || repeats[axis] > LayerDefinition::kAnyNumber)
            throw Error("it can repeat from 1 to {} times.", LayerDefinition::kAnyNumber);
        x = builder.concat(OnnxValues(repeats[axis], x), axis);
    }
    return {x};
}

OnnxValues pad(C call, S builder) {
    const Integers cells = call.list(1, "pads").value_or(Integers()),
                   axes = call.list(3, "axes").value_or(run(0, call[0].rank()));
    const std::string mode = call.word("mode", "constant");
    if (cells.size() != 2 * axes.size()) throw Error("it needs two numbers for each axis.");
    if (mode == "constant" ? (call.has(2) ? call[2].uniform() : call.real("value", 0)) != 0
                           : mode != "reflect" && mode != "edge")
        throw Error("it can pad only with zeros, by reflection or with the edge.");
    Integers before(call[0].rank()), after = before;
    for (size_t index = 0; index < axes.size(); ++index) {
        before[axisAmong(axes[index], call[0].rank())] = cells[index];
        after[axisAmong(axes[index], call[0].rank())] = cells[axes.size() + index];
    }
    return {padded(builder, call[0], before, after,
                   mode == "constant" ? "zero"
                   : mode == "edge"   ? "replicate"
                                      : mode)};
}

/// The sample of a layer that treats its first axis as channels, where `firstChanged` is the first axis that
/// it changes.
Shape withChannels(Shape shape, int64_t firstChanged) {
    if (firstChanged > 1) return sampleOf(shape);
    if (firstChanged == 0) shape.insert(shape.begin(), 1);
    return shape;
}

OnnxValues resize(C call, S builder) {
    const std::string placing = call.word("coordinate_transformation_mode", "half_pixel"),
                      rounding = call.word("nearest_mode", "round_prefer_floor");
    const bool repeats = placing == "asymmetric"
                             ? rounding == "floor"
                             : placing.ends_with("half_pixel") && rounding.starts_with("round");
    if (call.word("mode", "nearest") != "nearest" || !repeats || call.opset() < 11)
        throw Error("it can be imported only where it repeats the nearest value.");
    for (const char* harmless : {"cubic_coeff_a", "exclude_outside", "extrapolation_value"})
        call.real(harmless, 0);
    call.require("antialias", 0);
    call.word("keep_aspect_ratio_policy", "stretch") == "stretch"
        ? void()
        : throw Error("it can be imported only where it stretches.");
    const OnnxValue& x = call[0];
    const Numbers& given = call.known(call.has(3) ? 3 : 2).values;
    if (std::ssize(given) != x.rank()) throw Error("it needs a size or a scale for each axis.");
    Shape shape = x.shape;
    Integers factors;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
        const double factor = call.has(3) ? given[axis] / static_cast<double>(shape[axis]) : given[axis];
        if (factor < 1 || factor > 1024 || factor != std::floor(factor))
            throw Error("it can be imported only where it enlarges a whole number of times.");
        factors.push_back(static_cast<int64_t>(factor));
        shape[axis] *= factors.back();
    }
    if (shape == x.shape) return {x};
    const int64_t first = std::ranges::mismatch(shape, x.shape).in1 - shape.begin();
    const Shape held = withChannels(shape, first);
    factors.erase(factors.begin(), factors.end() - (std::ssize(held) - 1));
    return {
        builder.add({"upsample", {builder.layerOf(x, withChannels(x.shape, first))}, {{"factor", factors}}},
                    shape, held)};
}

}  // namespace

OnnxValue padded(NetworkBuilder& builder, OnnxValue x, const Integers& before, const Integers& after,
                 const std::string& mode) {
    constexpr int64_t kMostCells = 100'000;
    Shape shape;
    Integers front, back;
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
        if (std::max(std::abs(before[axis]), std::abs(after[axis])) > kMostCells)
            throw Error("it pads by more than the limit of {} cells.", kMostCells);
        front.push_back(std::max<int64_t>(before[axis], 0));
        back.push_back(std::max<int64_t>(after[axis], 0));
        const int64_t first = front.back() - before[axis],
                      kept = x.shape[axis] - first - (back.back() - after[axis]);
        if (kept < x.shape[axis]) x = builder.slice(x, axis, run(first, kept));
        shape.push_back(front.back() + x.shape[axis] + back.back());
    }
    if (shape == x.shape) return x;
    const int64_t first = std::ranges::mismatch(shape, x.shape).in1 - shape.begin();
    const Shape held = withChannels(shape, first);
    for (Integers* cells : {&front, &back})
        cells->erase(cells->begin(), cells->end() - (std::ssize(held) - 1));
    return builder.add({"pad",
                        {builder.layerOf(x, withChannels(x.shape, first))},
                        {{"mode", mode}, {"before", front}, {"after", back}}},
                       shape, held);
}

Translations shapeOperators() {
    return {{"Identity", [](C call, S) { return OnnxValues{call[0]}; }},
            {"Transpose",
             [](C call, S builder) {
                 return OnnxValues{builder.transpose(
                     call[0], call.integers("perm", run(call[0].rank() - 1, call[0].rank(), -1)))};
             }},
            {"Expand",
             [](C call, S builder) { return OnnxValues{builder.expand(call[0], call.known(1).integers())}; }},
            {"Reshape", reshape},
            {"Flatten", flatten},
            {"Squeeze", squeeze},
            {"Unsqueeze", unsqueeze},
            {"Concat", concat},
            {"Slice", slice},
            {"Split", split},
            {"Gather", gather},
            {"Tile", tile},
            {"Pad", pad},
            {"Resize", resize}};
}

}  // namespace espalier::onnx_in
