#include "core/layers/layer.h"

#include <cmath>

#include "core/base/random.h"
#include "core/base/text.h"

namespace espalier {

std::string LayerContext::describeInput(size_t input) const {
    return fmt::format("{} gives {}", inQuotes(inputNames[input]), describe(sample(input)));
}

void LayerContext::requireRank(size_t rank, std::string_view what) const {
    if (sample().size() == rank) return;
    throw Error("it needs {}, but {}. Put it before any layer that flattens, or put a reshape before it.",
                what, describeInput());
}

Tensor LayerContext::mask(size_t input) const {
    const auto found = network.masks.find(inputs[input].id);
    return found == network.masks.end() ? Tensor() : found->second;
}

const TargetSchema* LayerContext::target(size_t input) const {
    const auto found = network.targets.find(inputNames[input]);
    return found == network.targets.end() ? nullptr : found->second;
}

const Preprocessed& LayerContext::indexField(size_t input) const {
    const auto found = network.indexFields.find(inputs[input].id);
    if (found != network.indexFields.end()) return found->second;
    throw Error(
        "it needs indices, which {} does not give. Wire an input of text, or of sparse or chess data, to it.",
        inQuotes(inputNames[input]));
}

const TableParts& LayerContext::table() const {
    const auto found = network.tables.find(x().id);
    if (found != network.tables.end()) return found->second;
    throw Error(
        "it needs a table's columns, which {} does not give. Wire the input of a table with no window to it.",
        inQuotes(inputNames.front()));
}

int LayerContext::axis(int64_t ofSample) const {
    const int64_t rank = std::ssize(sample());
    if (ofSample < -rank || ofSample >= rank)
        throw Error("axis must be from {} to {}, since {}.", -rank, rank - 1, describeInput());
    return static_cast<int>(1 + (ofSample + rank) % rank);
}

int64_t LayerContext::width(std::string_view setting) const {
    if (settings.word(setting) != "auto") return settings.integer(setting);
    if (network.targetWidth < 1)
        throw Error("{} is auto, but the data has no target. Give a number.", setting);
    return network.targetWidth;
}

std::string LayerContext::stateName(std::string_view part) const {
    const bool isShared = network.sharesFrozenLayers && settings.flag("frozen");
    return fmt::format("{}{}.{}", isShared ? "" : network.memberPrefix, owner, part);
}

Tensor LayerContext::parameter(std::string_view part, Shape shape, Initializer initializer) const {
    const double rateFactor = settings.flag("frozen") ? 0 : settings.number("rate_factor");
    const std::string state = stateName(part);
    return network.program.declare(
        network.readsAverages && rateFactor != 0 ? averageOf(state) : state,
        {std::move(shape), StateSpec::Role::Parameter, initializer, index, rateFactor});
}

Tensor LayerContext::weight(std::string_view part, const Shape& shape, double bound) const {
    using Kind = Initializer::Kind;
    const auto count = static_cast<double>(elementCount(shape));
    const double fanIn = count / static_cast<double>(shape[0]);
    const double fanOut = shape.size() > 1 ? count / static_cast<double>(shape[1]) : count;
    const std::string_view rule = settings.word("initializer");
    if (rule == "zeros") return parameter(part, shape, {});
    // Whitening needs the data, so its filters replace these when a run begins.
    if (rule == "default" || rule == "identity" || rule == "whitening")
        return parameter(
            part, shape,
            {rule == "identity" ? Kind::Identity : Kind::Uniform, bound > 0 ? bound : 1 / std::sqrt(fanIn)});
    const double variance = 2 / (rule.starts_with("he") ? fanIn : fanIn + fanOut);
    return parameter(part, shape,
                     rule.ends_with("normal") ? Initializer{Kind::Normal, std::sqrt(variance)}
                                              : Initializer{Kind::Uniform, std::sqrt(3 * variance)});
}

std::pair<Tensor, Tensor> LayerContext::weightAndBias(const Shape& weightShape) const {
    const Tensor made = weight("weight", weightShape);
    if (!settings.flag("bias")) return {made, {}};
    const int64_t fanIn = elementCount(weightShape) / weightShape[0];
    const Initializer uniform{Initializer::Kind::Uniform, 1 / std::sqrt(static_cast<double>(fanIn))};
    return {made, parameter("bias", {weightShape[0]},
                            settings.word("initializer") == "default" ? uniform : Initializer())};
}

Tensor LayerContext::statistic(std::string_view part, Shape shape, double start) const {
    return network.program.declare(stateName(part),
                                   {std::move(shape), StateSpec::Role::Statistic, {.value = start}, index});
}

void LayerContext::blend(Tensor statistic, Tensor value, double share) const {
    // A shared layer blends once for each use.
    const std::string& state = statistic.node().as<op::State>()->name;
    Tensor& next = network.program.assignments.try_emplace(state, statistic).first->second;
    next = next * (1 - share) + reshape(value, statistic.shape()) * share;
}

Tensor LayerContext::noise(const Shape& shape, int draw) const {
    const Shape counterShape{static_cast<int64_t>(RandomCounter().size())};
    const Tensor counter = input(*network.program.graph, kCounterInput, counterShape, DType::Int32);
    return uniform(counter, hashBytes(network.memberPrefix + name) + draw, shape);
}

LayerDefinition LayerDefinition::withParameters() && {
    hasParameters = true;
    settings.push_back(Setting::flag("frozen", false, "Keeps its parameters and statistics as they are."));
    settings.push_back(
        Setting::number("rate_factor", 1, 0, 1e6, "Multiplies the learning rate for this layer."));
    return std::move(*this);
}

LayerDefinition LayerDefinition::withWeights() && {
    settings.push_back(Setting::word(
        "initializer",
        {"default", "he_uniform", "he_normal", "xavier_uniform", "xavier_normal", "zeros", "identity"},
        "How the weights start. The default is PyTorch's. With \"identity\", the first outputs pass the "
        "inputs on."));
    return std::move(*this).withParameters();
}

Setting axisSetting(int64_t defaultValue, const std::string& help) {
    return Setting::integer("axis", defaultValue, -8, 7, help + " 0 is a sample's first, and -1 its last.");
}

Setting widthSetting(std::string name, int64_t defaultValue, const std::string& help) {
    return Setting::integer(std::move(name), defaultValue, 1, 10'000'000,
                            help + " \"auto\" is the target's width.")
        .orWords({"auto"})
        .withStops({1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024});
}

Setting biasSetting() { return Setting::flag("bias", true, "Adds a learnt constant to each output."); }

std::string_view familyName(Family family) {
    constexpr std::array kNames{"Input", "Learned",     "Activation", "Pooling", "Regularisation",
                                "Shape", "Mathematics", "Loss",       "Block"};
    return kNames[static_cast<size_t>(family)];
}

}  // namespace espalier
