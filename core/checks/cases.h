// One table of small cases, for primitives and for layers. Every check of the engine runs on it.
#pragma once

#include <functional>

#include "core/graph/program.h"

namespace espalier::checks {

struct Subject {
    Program program;
    Tensor result;
};

struct Case {
    std::string name;
    /// Its operands are the real inputs and the parameters of the program.
    std::function<Subject()> build;
    int64_t batch = 3;
    /// The range of the inputs.
    double least = -2, most = 2;
    /// Index inputs lie from the first of these to below the second.
    std::array<int32_t, 2> indices{0, 1};
    /// Too large for finite differences: it is there to reach the tuned kernels' tiles and threads.
    bool large = false;
    /// The type of layer that it covers, if any.
    std::string layerType;
    /// Whether the gradient is meant to be the slope; stop_gradient's is not.
    bool differentiable = true;
};

/// Shapes with a batch axis become inputs and the others parameters, so both kinds of layout are met.
Case caseOn(std::string name, const std::vector<Shape>& shapes,
            const std::function<Tensor(const std::vector<Tensor>&)>& build);
/// `row` is the JSON text of a row like those of layers.json.
Case layerCase(const std::string& name, const std::string& row);

/// One matrix product or convolution each. They are among the primitive cases.
std::vector<Case> productCases();
std::vector<Case> primitiveCases();
/// The rows of layers.json.
std::vector<Case> layerCases();
/// One for each task that has a loss of its own.
std::vector<Case> taskLossCases();
std::vector<Case> allCases();

}  // namespace espalier::checks
