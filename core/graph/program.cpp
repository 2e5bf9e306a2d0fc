#include "core/graph/program.h"

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/graph/ops.h"

namespace espalier {

Array initialValue(const std::string& name, const StateSpec& spec, int64_t seed) {
    const auto [kind, value] = spec.initializer;
    Array array{spec.shape, std::vector<float>(elementCount(spec.shape), static_cast<float>(value))};
    if (kind == Initializer::Kind::Constant) return array;
    RandomSequence random(mix(hashBytes(name), seed));
    for (float& element : array.values) {
        element = static_cast<float>(
            (kind == Initializer::Kind::Normal ? random.normal() : 2 * random.uniform() - 1) * value);
    }
    return array;
}

Tensor Program::declare(const std::string& name, const StateSpec& spec) {
    const Tensor tensor = state(*graph, name, spec.shape);
    const StateSpec& known = states.try_emplace(name, spec).first->second;
    if (known.shape != spec.shape) {
        throw Error(
            "the shared tensor \"{}\" is {}, but {} is needed here. Give both layers inputs of one size.",
            name, describe(known.shape), describe(spec.shape));
    }
    return tensor;
}

std::vector<NodeId> Program::roots() const {
    std::vector<NodeId> ids;
    for (const auto* group : {&outputs, &totals, &gradients, &assignments}) {
        for (const auto& [name, tensor] : *group) ids.push_back(tensor.id);
    }
    if (guard) ids.push_back(guard.id);
    return ids;
}

}  // namespace espalier
