// What goes on in each layer as it trains. A probe has its own backend, and so cannot touch a run.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct Histogram {
    /// Of the finite values. There are no counts if there are none.
    double least = 0, most = 0, mean = 0, deviation = 0;
    std::vector<int64_t> counts;

    Histogram() = default;
    explicit Histogram(std::span<const float> values);
};

/// Each is NaN for a layer that has no such thing. A size is a root mean square.
struct LayerFigures {
    static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

    double weightSize = kNone, activationSize = kNone;
    /// That of its parameters.
    double gradientSize = kNone;
    /// Of an activation's units or channels, those that give one value for all samples.
    double deadShare = kNone;
    /// Of the time of a pass forward and back. Layers that are fused count for one of them.
    double timeShare = kNone;
};

struct ProbeRequest {
    /// The index, among the expanded layers, of the one to give in detail.
    int layer = kNoLayer;
    /// The sample whose feature maps are wanted.
    int32_t row = 0;
    bool timed = false;
};

struct Probe {
    /// For each expanded layer.
    std::vector<LayerFigures> layers;

    // Of the layer that was asked for.
    /// Its gradients are those of its parameters or, if it has none, of its output.
    Histogram weights, activations, gradients;
    /// Each is empty unless it has four axes: a convolution's weight, and its output for the sample.
    Array filters, featureMaps;
};

/// Makes one pass forward and back, as in training, over some training samples on the CPU.
Probe probeLayers(const Model& model, const Dataset& dataset, const ProbeRequest& request, int threads);

}  // namespace espalier
