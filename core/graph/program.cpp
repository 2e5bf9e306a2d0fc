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
    if (kind != Initializer::Kind::Identity || spec.shape.size() < 2) return array;
    const Strides strides = denseStrides(spec.shape);
    int64_t centre = 0;
    for (size_t axis = 2; axis < strides.size(); ++axis) centre += (spec.shape[axis] - 1) / 2 * strides[axis];
    for (int64_t output = 0; output < std::min(spec.shape[0], spec.shape[1]); ++output) {
        std::fill_n(array.values.begin() + output * strides[0], strides[0], 0.F);
        array.values[output * (strides[0] + strides[1]) + centre] = 1;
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

bool Program::isFrozen(const std::string& state) const {
    const StateSpec& spec = states.at(state);
    return spec.role == StateSpec::Role::Parameter
               ? spec.rateFactor == 0
               : spec.role == StateSpec::Role::Statistic && !assignments.contains(state);
}

std::set<std::string> Program::statesBehind(const std::vector<NodeId>& nodes) const {
    const std::vector<bool> live = graph->ancestors(nodes);
    std::set<std::string> names;
    for (NodeId id = 0; id < graph->size(); ++id) {
        if (const auto* read = (*graph)[id].as<op::State>(); read != nullptr && live[id])
            names.insert(read->name);
    }
    return names;
}

void Program::dropUnusedStates() {
    const std::set<std::string> used = statesBehind(roots());
    std::erase_if(states, [&](const auto& entry) {
        return !used.contains(entry.first) && !assignments.contains(entry.first);
    });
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
