// A trained network with its preprocessing: all that prediction and export need.
#pragma once

#include "core/model/device.h"
#include "core/steps/score.h"

namespace espalier {

struct Model {
    Project project;
    Schema schema;
    /// Parameters and running statistics, named LAYER.weight and so on, in PyTorch's layouts.
    NamedArrays weights;

    /// Throws unless it holds each parameter and statistic of `program`, in the right shape.
    void requireWeightsOf(const Program& program) const;
};

Score evaluate(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
               const OnProgress& onProgress = {});

/// For each sample: probabilities, values in the target's unit or, with a `layer`, that layer's output.
/// Samples that are unusable get NaN.
Array predict(const Model& model, const Samples& samples, const Device& device,
              const std::string& layer = {});

}  // namespace espalier
