#include "core/layers/layer.h"

#include <cmath>

#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {

std::string LayerContext::describeInput(size_t input) const {
    return fmt::format("{} gives {}", inQuotes(inputNames[input]), describe(sample(input)));
}

void LayerContext::requireImage() const {
    if (sample().size() == 3) return;
    throw Error(
        "it needs an image of [channels, height, width], but {}. Put it before any layer that flattens, "
        "and use it with image data.",
        describeInput());
}

int64_t LayerContext::width(std::string_view setting) const {
    return settings.word(setting) == "auto" ? network.targetWidth : settings.integer(setting);
}

Tensor LayerContext::parameter(std::string_view part, Shape shape, Initializer initializer) const {
    return network.program.declare(fmt::format("{}.{}", owner, part),
                                   {std::move(shape), StateSpec::Role::Parameter, initializer, index});
}

std::pair<Tensor, Tensor> LayerContext::weightAndBias(const Shape& weightShape) const {
    const int64_t fanIn = elementCount(weightShape) / weightShape[0];
    const Initializer start{Initializer::Kind::Uniform, 1 / std::sqrt(static_cast<double>(fanIn))};
    const Tensor weight = parameter("weight", weightShape, start);
    return {weight, settings.flag("bias") ? parameter("bias", {weightShape[0]}, start) : Tensor{}};
}

Tensor LayerContext::statistic(std::string_view part, Shape shape, double start) const {
    return network.program.declare(fmt::format("{}.{}", owner, part),
                                   {std::move(shape), StateSpec::Role::Statistic, {.value = start}, index});
}

void LayerContext::blend(Tensor statistic, Tensor value, double share) const {
    // A shared layer blends once for each use.
    const std::string& state = statistic.node().as<op::State>()->name;
    Tensor& next = network.program.assignments.try_emplace(state, statistic).first->second;
    next = next * (1 - share) + reshape(value, statistic.shape()) * share;
}

Tensor LayerContext::noise(const Shape& shape) const {
    const Shape counterShape{static_cast<int64_t>(RandomCounter().size())};
    const Tensor counter = input(*network.program.graph, kCounterInput, counterShape, ElementType::Index);
    return uniform(counter, hashBytes(name), shape);
}

std::string_view familyName(Family family) {
    constexpr std::array kNames{"Input",          "Learned", "Activation",  "Pooling",
                                "Regularisation", "Shape",   "Mathematics", "Loss"};
    return kNames[static_cast<size_t>(family)];
}

}  // namespace espalier
