// Builds a project's layers into a graph, and so finds their shapes and their faults.
#pragma once

#include "core/graph/program.h"
#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/project/schema.h"
#include "core/project/wiring.h"

namespace espalier {

enum class Mode { Training, Inference };

struct LoweredLayer {
    /// None if the layer is faulty, or comes after one that is.
    Tensor output;
    /// Those of a block are counted for its layers.
    int64_t parameters = 0;
};

struct LoweredNetwork {
    Program program;
    /// The project's layers with their blocks expanded. All places of layers, in the graph too, are in this
    /// list.
    std::vector<Layer> expanded;
    Wiring wiring;
    std::vector<LoweredLayer> layers;
    std::vector<Problem> problems;
    /// The sum of all losses, and the output as class scores or in the target's terms. Both are there if no
    /// problem is an error.
    Tensor loss, output;

    /// What the output should equal: the target or, if that is unused, the first loss's second input. May be
    /// none.
    Tensor truth;

    /// Null if there is none of that name.
    const LoweredLayer* find(const std::string& name) const;
    /// The layer whose parameters the one at `place` uses, which may be itself.
    const Layer& ownerOf(int place) const;
    /// Its own, and its owner's where it has none.
    SettingValues settingsOf(int place) const;
    int64_t parameters() const;
    /// Adds a problem that opens with its layer's name.
    void report(Problem::Severity severity, int place, const std::string& message, Problem::Cause cause = {});
    /// Throws the first problem that is an error.
    void requireSound() const;
};

/// For classes, or for numbers.
inline const char* usualLoss(bool classification) {
    return classification ? "softmax_cross_entropy" : "mean_squared_error";
}

/// The data's schema, marked with whether this network reads its target.
Schema modelSchema(const Project& project, Schema schema);

/// Faults are reported in the result, and every layer that does not depend on one is still built.
LoweredNetwork lowerNetwork(const Project& project, const Schema& schema, Mode mode);

}  // namespace espalier
