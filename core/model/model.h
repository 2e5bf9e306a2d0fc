// A trained network with its preprocessing: all that prediction and export need.
#pragma once

#include <algorithm>

#include "core/model/device.h"
#include "core/steps/score.h"
#include "core/tasks/class_figures.h"

namespace espalier {

struct Model {
    Project project;
    Schema schema;
    /// Parameters and running statistics, named LAYER.weight and so on, in PyTorch's layouts.
    NamedArrays weights;
    /// For two classes: the second is predicted if its probability is above this. With none, the likelier is.
    std::optional<double> threshold;
    /// If given, the threshold is the one that costs least, and is found again for later weights.
    std::optional<Costs> costs;
    /// If set, each of its programs goes through this, as those of an int8 model do. It is never stored.
    std::function<Program(const Program&)> rewrite;

    Program rewritten(Program program) const { return rewrite ? rewrite(program) : std::move(program); }
    /// For anomalies, it is the limit. For boxes, it is their least score. Otherwise it throws unless it lies
    /// between 0 and 1, and is for those or two classes.
    void setThreshold(std::optional<double> value);
    /// Of all its heads. Throws unless one has intervals.
    void setIntervalLevel(double level);
    /// The same model with that head as its first, which is the one that scores and explanations are of.
    Model withHeadFirst(size_t head) const;
    /// Throws unless it holds each parameter and statistic of `program`, in the right shape.
    void requireWeightsOf(const Program& program) const;
};

Score evaluate(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
               const OnProgress& onProgress = {});

/// For each sample: probabilities, or values in the target's unit. Samples that are unusable get NaN.
struct Predictions {
    Shape shape;
    Numbers values;
    /// Whether they have more digits than floats hold.
    bool needDoubles = false;
    /// The model's further outputs, in the order of outputsOf(). A layer has none.
    std::vector<Predictions> others;

    /// With the samples that follow.
    void extend(const Predictions& run);
    Array asFloats() const { return {shape, {values.begin(), values.end()}}; }
};

/// Is given the predictions for a run of samples, and the number of the first.
using TakePredictions = std::function<void(int32_t first, const Predictions& run)>;
/// Goes through the samples in order, and holds a few megabytes of predictions at a time.
void predictInRuns(const Model& model, const Samples& samples, const Device& device, const std::string& layer,
                   const TakePredictions& take);

/// For samples whose fields give new values each time that they are read. It ends when `take` returns false.
void predictRepeatedly(const Model& model, const Samples& samples, const Device& device,
                       const std::function<bool(const Predictions&)>& take);

/// With a `layer`, they are that layer's output.
Predictions predictExactly(const Model& model, const Samples& samples, const Device& device,
                           const std::string& layer = {});
inline Array predict(const Model& model, const Samples& samples, const Device& device,
                     const std::string& layer = {}) {
    return predictExactly(model, samples, device, layer).asFloats();
}

}  // namespace espalier
