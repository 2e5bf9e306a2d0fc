#include "core/exchange/onnx_in/network_builder.h"

#include <algorithm>
#include <numeric>

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/exchange/onnx_in/folding.h"
#include "core/layers/catalogue.h"
#include "core/project/network/lowering.h"
#include "core/samples/random_samples.h"

namespace espalier::onnx_in {
namespace {

constexpr int64_t kMostPieces = 1024;

/// Settings hold no infinity, and this masks and compares as one would.
double bounded(double value) { return std::clamp(value, -1e30, 1e30); }

/// 1 if the first axis can be left out of a layer that works along `axis`.
int64_t leadOf(const Shape& shape, int64_t axis) { return axis > 0 && shape[0] == 1 ? 1 : 0; }
Shape without(const Shape& shape, int64_t lead) { return {shape.begin() + lead, shape.end()}; }

}  // namespace

Shape sampleOf(const Shape& shape) {
    return shape.size() > 1 && shape[0] == 1 ? without(shape, 1) : padRank(shape, 1);
}

Array arrayOf(const ConstantTensor& values, const Shape& shape) {
    if (std::ssize(values.values) != elementCount(shape))
        throw Error("it has weights of shape {} where {} is needed.", describe(values.shape),
                    describe(shape));
    Array array{shape};
    array.values.reserve(values.values.size());
    for (const double value : values.values) array.values.push_back(static_cast<float>(bounded(value)));
    return array;
}

std::string NetworkBuilder::freeName() {
    if (project_.network.size() >= kMostLayers)
        throw Error("it would take more than the limit of {}.", counted(kMostLayers, "layer"));
    return namer_.uniqueName(stem_);
}

OnnxValue NetworkBuilder::addInput(const Port& port) {
    OnnxValue x = add({"input"}, port.shape);
    x.type = port.type;
    x.format = port.format;
    project_.data.inputs[x.layer] = {x.held};
    ports_[x.layer] = port.name;
    return x;
}

OnnxValue NetworkBuilder::add(LayerSpec spec, const Shape& shape, const Shape& held) {
    if (hasBatch(shape) || elementCount(shape) == 0)
        throw Error("it gives no values: its shape would be {}.", fmt::join(shape, " × "));
    Layer layer{freeName(), spec.type, std::move(spec.from)};
    for (const auto& [name, value] : spec.settings) {
        const Setting& setting = *findSetting(layerDefinition(spec.type).settings, name);
        const auto* pair = std::get_if<Integers>(&value);
        const bool isSquare =
            setting.kind == Setting::Kind::Size && pair != nullptr && pair->front() == pair->back();
        if (Value own = setting.checked(isSquare ? pair->front() : value); own != setting.defaultValue)
            layer.settings[name] = std::move(own);
    }
    const bool isShareable = owner_ && !spec.weights.empty() && spec.type != "parameter";
    if (isShareable && !owner_->empty()) {
        layer.share = *owner_;
    } else {
        if (isShareable) owner_ = layer.name;
        for (auto& [part, array] : spec.weights) weights_[layer.name + '.' + part] = std::move(array);
    }
    OnnxValue result;
    result.shape = shape;
    result.layer = layer.name;
    result.held = shapes_[layer.name] = held.empty() ? sampleOf(shape) : held;
    project_.network.push_back(std::move(layer));
    return result;
}

std::string NetworkBuilder::layerOf(const OnnxValue& x, const Shape& sample) {
    constexpr int64_t kMostWrittenOut = 16;
    if (x.type == Type::Text || (x.type == Type::Integer && !x.known))
        throw Error("it computes with text or whole numbers from the model's inputs, which can only be "
                    "looked up in a table.");
    if (!x.known && x.held == sample) return x.layer;
    if (!x.known && views_.contains({x.layer, sample})) return views_[{x.layer, sample}];
    const std::string stem = std::exchange(stem_, stem_ + (x.known ? "_values" : "_view"));
    LayerSpec spec{"flatten", {x.layer}};
    if (x.known) {
        Array array = arrayOf(*x.known, sample);
        Numbers values = x.uniform() ? Numbers{*x.uniform()} : x.known->values;
        std::ranges::transform(values, values.begin(), bounded);
        const bool isShort = std::ssize(values) <= kMostWrittenOut &&
                             std::ranges::none_of(values, [](double value) { return std::isnan(value); });
        const bool isMask = x.type != Type::Real ||
                            std::ranges::any_of(values, [](double value) { return std::abs(value) == 1e30; });
        spec = isShort ? LayerSpec{"constant", {}, {{"value", values}, {"shape", sample}}}
                       : LayerSpec{"parameter",
                                   {},
                                   {{"shape", sample}, {"frozen", isMask}},
                                   {{"weight", std::move(array)}}};
    } else if (sample.size() > 1) {
        spec = {"reshape", {x.layer}, {{"shape", sample}}};
    }
    std::string layer = add(std::move(spec), x.shape, sample).layer;
    stem_ = stem;
    return x.known ? layer : views_[{x.layer, sample}] = layer;
}

OnnxValue NetworkBuilder::slice(const OnnxValue& x, int64_t axis, const Integers& indices) {
    if (x.known) return OnnxValue(gathered(*x.known, axis, indices));
    if (indices.empty()) throw Error("it selects nothing.");
    const int64_t length = x.shape[axis], step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    if (std::ssize(indices) == length && indices[0] == 0 && step == 1 && indices.back() == length - 1 &&
        std::ranges::is_sorted(indices, std::less_equal()))
        return x;
    if (step == 0 || std::ranges::adjacent_find(
                         indices, [&](int64_t a, int64_t b) { return b - a != step; }) != indices.end()) {
        if (std::ssize(indices) > kMostPieces)
            throw Error("it picks more than the limit of {} scattered places.", kMostPieces);
        OnnxValues parts;
        for (const int64_t index : indices) parts.push_back(slice(x, axis, {index}));
        return concat(parts, axis);
    }
    const int64_t lead = leadOf(x.shape, axis), stop = indices.back() + (step > 0 ? 1 : -1);
    Shape shape = x.shape;
    shape[axis] = std::ssize(indices);
    OnnxValue result = add({"slice",
                            {layerOf(x, without(x.shape, lead))},
                            {{"axis", axis - lead},
                             {"start", indices.front()},
                             {"stop", stop < 0 ? Value("edge") : Value(stop)},
                             {"step", step}}},
                           shape, without(shape, lead));
    result.type = x.type;
    return result;
}

OnnxValue NetworkBuilder::concat(const OnnxValues& parts, int64_t axis) {
    Shape shape = parts.at(0).shape;
    shape[axis] = 0;
    for (const OnnxValue& part : parts) {
        Shape others = part.shape;
        if (others.size() == shape.size()) others[axis] = shape[axis];
        if (others != shape || part.type == Type::Text)
            throw Error("it cannot join shapes {} and {}.", describe(parts.front().shape),
                        describe(part.shape));
        shape[axis] += part.shape[axis];
    }
    if (parts.size() == 1) return parts.front();
    if (std::ranges::all_of(parts, [](const OnnxValue& part) { return part.known != nullptr; }))
        return OnnxValue(joined(parts, axis));
    const int64_t lead = leadOf(shape, axis);
    LayerSpec spec{"concat", {}, {{"axis", axis - lead}}};
    for (const OnnxValue& part : parts) spec.from.push_back(layerOf(part, without(part.shape, lead)));
    return add(std::move(spec), shape, without(shape, lead));
}

OnnxValue NetworkBuilder::transpose(const OnnxValue& x, const Integers& order) {
    if (!std::ranges::is_permutation(order, allAxes(x.shape.size())))
        throw Error("its order does not name each of {} axes once.", x.rank());
    if (x.known) return OnnxValue(transposed(*x.known, order));
    // Axes of length 1 move nothing.
    Shape before, after;
    Integers moved;
    std::ranges::copy_if(x.shape, std::back_inserter(before), [](int64_t length) { return length != 1; });
    for (const int64_t axis : order) {
        if (x.shape[axis] == 1) continue;
        after.push_back(x.shape[axis]);
        moved.push_back(axis - std::count(x.shape.begin(), x.shape.begin() + axis, 1));
    }
    const Shape shape = permuted(x.shape, Axes(order.begin(), order.end()));
    if (std::ranges::is_sorted(moved)) return x.reshaped(shape);
    return add({"permute", {layerOf(x, before)}, {{"order", moved}}}, shape, after);
}

OnnxValue NetworkBuilder::expand(const OnnxValue& x, const Shape& shape) {
    if (hasBatch(shape)) throw Error("it has a negative length.");
    const Shape full = broadcastShapes(x.shape, shape);
    if (x.known) return OnnxValue(broadcasted(*x.known, full));
    if (elementCount(full) == elementCount(x.shape)) return x.reshaped(full);
    const OnnxValue zeros = add({"constant", {}, {{"shape", sampleOf(full)}}}, full);
    return combine("add", {x, zeros});
}

OnnxValue NetworkBuilder::unary(const std::string& type, const OnnxValue& x, SettingValues settings) {
    const Shape held = x.known ? sampleOf(x.shape) : x.held;
    return add({type, {layerOf(x, held)}, std::move(settings)}, x.shape, held);
}

OnnxValue NetworkBuilder::binary(const std::string& type, const OnnxValue& a, const OnnxValue& b) {
    const Shape shape = broadcastShapes(a.shape, b.shape);
    for (const bool isFirst : {false, true}) {
        const std::optional<double> scalar = (isFirst ? a : b).uniform();
        const OnnxValue& other = isFirst ? b : a;
        if (scalar && !std::isnan(*scalar) && elementCount(other.shape) == elementCount(shape))
            return unary(type, other.reshaped(shape),
                         {{"scalar", bounded(*scalar)}, {"scalar_first", isFirst}});
    }
    return combine(type, {a, b});
}

OnnxValue NetworkBuilder::combine(const std::string& type, const OnnxValues& operands) {
    Shape shape;
    for (const OnnxValue& x : operands) shape = broadcastShapes(shape, x.shape);
    const Shape& held = operands.front().held;
    const bool areAlike = std::ranges::all_of(
        operands, [&](const OnnxValue& x) { return !x.known && x.shape == shape && x.held == held; });
    const Shape sample = areAlike ? held : sampleOf(shape);
    LayerSpec spec{type};
    for (const OnnxValue& x : operands) {
        const Shape own = padRank(x.shape, std::max<size_t>(shape.size(), 1));
        spec.from.push_back(layerOf(x, areAlike ? held : without(own, std::ssize(own) - std::ssize(sample))));
    }
    return add(std::move(spec), shape, sample);
}

OnnxValue NetworkBuilder::reduce(const std::string& type, const OnnxValue& x, Integers axes) {
    Shape shape = x.shape;
    for (int64_t& axis : axes) shape[axis = axisAmong(axis, x.rank())] = 1;
    std::erase_if(axes, [&](int64_t axis) { return x.shape[axis] == 1; });
    if (axes.empty()) return x;
    if (type != "sum" && x.rank() == 4 && x.shape[0] == 1 && shape == Shape{1, x.shape[1], 1, 1})
        return add({type == "mean" ? "global_avg_pool2d" : "global_max_pool2d", {layerOf(x)}}, shape,
                   {shape[1]});
    const int64_t lead = leadOf(x.shape, 1);
    for (int64_t& axis : axes) axis -= lead;
    return add({type, {layerOf(x)}, {{"axis", axes}, {"keep_axes", true}}}, shape, without(shape, lead));
}

OnnxValue NetworkBuilder::along(LayerSpec spec, const OnnxValue& x, int64_t axis) {
    const int64_t lead = leadOf(x.shape, axis);
    spec.from = {layerOf(x, without(x.shape, lead))};
    spec.settings["axis"] = axis + 1 == x.rank() ? -1 : axis - lead;
    return add(std::move(spec), x.shape, without(x.shape, lead));
}

OnnxValue NetworkBuilder::eachSample(const OnnxValue& x,
                                     const std::function<OnnxValue(const OnnxValue&)>& build) {
    if (x.shape[0] > kMostPieces)
        throw Error("it works on {} samples at once, and the limit is {}. Export it with a batch of 1.",
                    x.shape[0], kMostPieces);
    owner_ = "";
    OnnxValues results;
    for (int64_t sample = 0; sample < x.shape[0]; ++sample) results.push_back(build(slice(x, 0, {sample})));
    owner_.reset();
    return concat(results, 0);
}

bool NetworkBuilder::takeBias(const OnnxValue& x, const OnnxValue& bias) {
    if (x.known || !bias.known || bias.type != Type::Real || project_.network.back().name != x.layer)
        return false;
    Layer& layer = project_.network.back();
    const bool isBare =
        (layer.type == "dense" || layer.type == "projection") && layer.settings.contains("bias");
    const Shape row{x.held.back()};
    if (!isBare || x.shape.empty() || x.shape.back() != row[0] ||
        padRank(bias.shape, std::max(bias.shape.size(), x.shape.size())) != padRank(row, x.shape.size()))
        return false;
    layer.settings.erase("bias");
    weights_[layer.name + ".bias"] = arrayOf(*bias.known, row);
    return true;
}

void NetworkBuilder::setFeatures(const OnnxValue& indices, int64_t features) {
    const auto field = project_.data.inputs.find(indices.layer);
    if (field == project_.data.inputs.end() || indices.type != Type::Integer ||
        (field->second.features != 0 && field->second.features != features))
        throw Error("its indices must be constant, or come straight from an input that looks up tables of "
                    "one length.");
    field->second = {shapes_[indices.layer] = {elementCount(indices.shape)}, 0, features};
}

Model NetworkBuilder::finish(const Names& outputs) {
    project_.output = outputs.front();
    stem_ = "loss";
    const std::string loss = add({"mean_loss", {outputs.front()}}, {1}).layer;
    shapes_.erase(loss);
    const Wiring wiring(project_.network);
    std::vector<int> ends{wiring.indexOf(loss)};
    for (const std::string& output : outputs) ends.push_back(wiring.indexOf(output));
    std::vector<bool> used = wiring.upstreamOf(ends);
    // The owner of shared weights stays with those that share them.
    for (size_t index = 0; index < used.size(); ++index) {
        if (const std::string& owner = project_.network[index].share; used[index] && !owner.empty())
            ends.push_back(wiring.indexOf(owner));
    }
    used = wiring.upstreamOf(ends);
    std::erase_if(project_.network, [&](const Layer& layer) { return !used[wiring.indexOf(layer.name)]; });
    std::erase_if(project_.data.inputs,
                  [&](const auto& field) { return !used[wiring.indexOf(field.first)]; });
    std::erase_if(weights_, [&](const auto& weight) {
        return !used[wiring.indexOf(weight.first.substr(0, weight.first.find('.')))];
    });
    if (project_.data.inputs.empty()) throw Error("its output does not depend on any input.");
    project_.data.randomTarget = {{1}};
    project_.data.settings["samples"] = int64_t{20};

    Model model{project_, modelSchema(project_, randomSchema(project_.data)), std::move(weights_)};
    const LoweredNetwork network = lowerNetwork(model.project, model.schema, Mode::Inference);
    network.requireSound();
    model.requireWeightsOf(network.program);
    for (const Layer& layer : project_.network) {
        if (layer.name != loss &&
            network.find(layer.name)->output.shape() != withBatch(shapes_.at(layer.name)))
            throw Error("the shapes in it contradict one another at {}.", inQuotes(layer.name));
    }
    return model;
}

}  // namespace espalier::onnx_in
