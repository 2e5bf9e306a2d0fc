// What a type of layer is, and what it has to hand while it builds its output from operations.
#pragma once

#include <functional>
#include <set>

#include "core/base/error.h"
#include "core/base/setting.h"
#include "core/graph/composites.h"
#include "core/graph/program.h"
#include "core/inputs/input_kind.h"
#include "core/tasks/task.h"

namespace espalier {

/// The input that holds the step's RandomCounter.
constexpr const char* kCounterInput = "step.counter";

/// For each class, its share of the whole batch. It is read only if a loss weighs the classes.
constexpr const char* kClassSharesInput = "step.class_shares";

/// The state that holds a parameter's running average.
inline std::string averageOf(const std::string& parameter) { return parameter + ".average"; }

/// What all the layers of one network share while it is built.
struct NetworkContext {
    Program& program;
    bool training;
    /// Classes, or values in a sample of the target.
    int64_t targetWidth;
    /// The data for the input layer of this name, preprocessed: the columns that are listed, or else all.
    std::function<Tensor(const std::string& name, const std::string& columns)> field;
    /// By the name under which a layer reads it.
    std::map<std::string, const TargetSchema*, std::less<>> targets;
    /// The fields whose numbers have been standardised.
    std::set<NodeId> standardised;
    /// By the node of their indices.
    std::map<NodeId, Preprocessed> indexFields;
    /// By the node of each table's row.
    std::map<NodeId, TableParts> tables;
    /// By the node of each padded sequence, as in Preprocessed.
    std::map<NodeId, Tensor> masks;
    /// Layers raise it if they cannot train on fewer samples at once.
    int64_t leastBatch = 1;
    /// The layers whose value for one sample depends on the others in its batch.
    std::vector<int> batchReductions;
    /// By the node that a loss reads: what to predict instead, if that node is not in the target's terms.
    std::map<NodeId, Tensor> predictions;
    /// Begins the names of the states of the member that is being built. Empty for the first.
    std::string memberPrefix;
    /// All members use one copy of each frozen layer.
    bool sharesFrozenLayers = false;
    /// Parameters are read from their running averages.
    bool readsAverages = false;
    /// Other ranks have the rest.
    bool hasPartOfBatch = false;
    /// Training lowers them too, but they are no part of the loss that is shown.
    std::vector<Tensor> penalties;
    /// [N], or none: how much each sample counts in a loss.
    Tensor sampleWeights;
    /// That of the sound that the network takes, or 0.
    int64_t sampleRate = 0;
    /// Dense layers and convolutions round their operands as int8 will.
    bool simulatesInt8 = false;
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
    /// Throws unless a sample of the first input has this many axes. `what` says what it should be.
    void requireRank(size_t rank, std::string_view what) const;
    /// Throws unless that input comes straight from a field of indices.
    const Preprocessed& indexField(size_t input = 0) const;
    /// Throws unless the first input comes straight from a table.
    const TableParts& table() const;
    /// None unless that input is a padded sequence.
    Tensor mask(size_t input = 0) const;
    /// Null unless that input is a target.
    const TargetSchema* target(size_t input) const;
    /// Turns an axis of a sample, which may count from the end, into an axis of the first input.
    int axis(int64_t ofSample) const;
    int axis() const { return axis(settings.integer("axis")); }
    /// An integer setting, in which "auto" is the target's width.
    int64_t width(std::string_view setting) const;

    std::string stateName(std::string_view part) const;
    Tensor parameter(std::string_view part, Shape shape, Initializer initializer) const;
    /// Starts as the setting "initializer" says; by default uniform within `bound`, or as in PyTorch's
    /// Linear.
    Tensor weight(std::string_view part, const Shape& shape, double bound = 0) const;
    /// A weight and, if the setting "bias" is on, a bias.
    std::pair<Tensor, Tensor> weightAndBias(const Shape& weightShape) const;
    /// State that is not learnt by gradients.
    Tensor statistic(std::string_view part, Shape shape, double start) const;
    /// Moves a statistic a share of the way to `value`, after this step.
    void blend(Tensor statistic, Tensor value, double share) const;
    /// Uniform in [0, 1), and new in each step.
    Tensor noise(const Shape& shape, int draw = 0) const;
};

enum class Family { Input, Learned, Activation, Pooling, Regularisation, Shaping, Mathematics, Loss, Block };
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
    bool hasParameters = false;

    /// Adds the settings of a layer that has parameters; withWeights() adds the initialiser too.
    LayerDefinition withParameters() &&;
    LayerDefinition withWeights() &&;
};

Setting axisSetting(int64_t defaultValue, const std::string& help);
/// A number of outputs, which may be "auto".
Setting widthSetting(std::string name, int64_t defaultValue, const std::string& help);
Setting biasSetting();

}  // namespace espalier
