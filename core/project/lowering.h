// Builds a project's layers into a graph, and so finds their shapes and their faults.
#pragma once

#include "core/graph/program.h"
#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/project/schema.h"

namespace espalier {

enum class Mode { Training, Inference };

struct LoweredLayer {
    /// None if the layer is faulty, or comes after one that is.
    Tensor output;
    int64_t parameters = 0;
};

struct LoweredNetwork {
    Program program;
    /// In the order of the project's list.
    std::vector<LoweredLayer> layers;
    std::vector<Problem> problems;
    /// The sum of all losses, and the output as class scores or in the target's terms. Both are there if no
    /// problem is an error.
    Tensor loss, output;

    /// What the output should equal: the target or, if that is unused, the first loss's second input. May be
    /// none.
    Tensor truth;

    /// Throws the first problem that is an error.
    void requireSound() const;
};

/// The data's schema, marked with whether this network reads its target.
Schema modelSchema(const Project& project, Schema schema);

/// Faults are reported in the result, and every layer that does not depend on one is still built.
LoweredNetwork lowerNetwork(const Project& project, const Schema& schema, Mode mode);

}  // namespace espalier
