// What a type of layer is, and what it has to hand while it builds its output from operations.
#pragma once

#include <functional>

#include "core/graph/composites.h"
#include "core/graph/error.h"
#include "core/graph/program.h"
#include "core/layers/setting.h"

namespace espalier {

/// The name under which a loss, or any layer, reads the target.
constexpr std::string_view kTargetField = "target";
/// The input that holds the step's RandomCounter.
constexpr const char* kCounterInput = "step.counter";

/// What all the layers of one network share while it is built.
struct NetworkContext {
    Program& program;
    bool training;
    /// Classes, or values in a sample of the target.
    int64_t targetWidth;
    /// The data for the input layer of this name, preprocessed.
    std::function<Tensor(const std::string&)> field;
    /// Layers raise it if they cannot train on fewer samples at once.
    int64_t leastBatch = 1;
};

struct LayerContext {
    NetworkContext& network;
    int index;
    std::string name;
    /// The layer whose parameters it uses: itself, unless it shares.
    std::string owner;
    Settings settings;
    std::vector<Tensor> inputs;
    std::vector<std::string> inputNames;

    Tensor x() const { return inputs.front(); }
    /// The shape of one sample of an input.
    Shape sample(size_t input = 0) const { return withoutBatch(inputs[input].shape()); }
    /// "conv1" gives [32, 14, 14]
    std::string describeInput(size_t input = 0) const;
    /// Throws unless the first input is [channels, height, width].
    void requireImage() const;
    /// An integer setting, in which "auto" is the target's width.
    int64_t width(std::string_view setting) const;

    Tensor parameter(std::string_view part, Shape shape, Initializer initializer) const;
    /// A weight and, if the setting "bias" is on, a bias; both start as in PyTorch.
    std::pair<Tensor, Tensor> weightAndBias(const Shape& weightShape) const;
    /// State that is not learnt by gradients.
    Tensor statistic(std::string_view part, Shape shape, double start) const;
    /// Moves a statistic a share of the way to `value`, after this step.
    void blend(Tensor statistic, Tensor value, double share) const;
    /// Uniform in [0, 1), and new in each step.
    Tensor noise(const Shape& shape) const;
};

enum class Family { Input, Learned, Activation, Pooling, Regularisation, Shaping, Mathematics, Loss };
std::string_view familyName(Family family);

struct LayerDefinition {
    static constexpr int kAnyNumber = 1000;

    std::string type;
    Family family;
    std::string help;
    std::vector<Setting> settings;
    std::function<Tensor(const LayerContext&)> build;
    int leastInputs = 1;
    int mostInputs = 1;
};

}  // namespace espalier
