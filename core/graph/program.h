// A graph with what is wanted from it: values to read, sums to keep and state to change.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "core/graph/graph.h"
#include "core/graph/precision.h"

namespace espalier {

/// A tensor's values on the host, channels first.
struct Array {
    Shape shape;
    std::vector<float> values;
    bool operator==(const Array&) const = default;
};
using NamedArrays = std::map<std::string, Array>;

struct Initializer {
    /// With Identity, each of the first outputs passes one input on, and any further ones are uniform.
    enum class Kind { Constant, Uniform, Normal, Identity };
    Kind kind = Kind::Constant;
    /// The constant, the bound on both sides of zero, or the deviation.
    double value = 0;
};

struct StateSpec {
    enum class Role { Parameter, Statistic, Optimizer };
    Shape shape;
    Role role;
    Initializer initializer;
    int layer = kNoLayer;
    /// On the learning rate. At zero, no gradient is computed.
    double rateFactor = 1;
};

/// Depends on the seed and the name alone, so editing one layer leaves the others as they were.
Array initialValue(const std::string& name, const StateSpec& spec, int64_t seed);

struct Program {
    /// On the heap, so that tensors stay valid when the program moves.
    std::unique_ptr<Graph> graph = std::make_unique<Graph>();
    std::map<std::string, StateSpec> states;

    std::map<std::string, Tensor> outputs;
    /// Scalars that the backend adds up over steps, in double precision.
    std::map<std::string, Tensor> totals;
    /// By parameter. All are complete before the update begins.
    std::map<std::string, Tensor> gradients;
    /// New values of states. Every read in a step sees the old ones.
    std::map<std::string, Tensor> assignments;
    /// A scalar, or none. From the first step in which it is zero, states and totals stop changing.
    Tensor guard;
    Precision precision = Precision::F32;

    /// Declares a state, or finds it again. Throws when it already has another shape.
    Tensor declare(const std::string& name, const StateSpec& spec);
    std::vector<NodeId> roots() const;
    /// Whether a training program leaves that state as it is.
    bool isFrozen(const std::string& state) const;
    /// The states that these nodes are computed from.
    std::set<std::string> statesBehind(const std::vector<NodeId>& nodes) const;
    void dropUnusedStates();

    /// A program that wants the same things from `other`, where `translate` finds each of them.
    template <class Translate>
    Program movedTo(std::unique_ptr<Graph> other, Translate translate) const {
        Program result{std::move(other), states, outputs, totals, gradients, assignments, {}, precision};
        for (auto* group : {&result.outputs, &result.totals, &result.gradients, &result.assignments}) {
            const bool shapedLikeState = group == &result.gradients || group == &result.assignments;
            for (auto& [name, tensor] : *group) tensor = translate(tensor.id, shapedLikeState);
        }
        if (guard) result.guard = translate(guard.id, false);
        return result;
    }
};

}  // namespace espalier
