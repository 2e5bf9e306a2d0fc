// The document: where the data is, the network, and how to train it. A plain value.
#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include "core/base/setting.h"
#include "core/graph/precision.h"
#include "core/project/data_formats.h"
#include "core/tasks/task.h"

namespace espalier {

/// The type of a layer that stands for one of the project's blocks.
constexpr const char* kBlockType = "block";

struct Layer {
    std::string name;
    std::string type;
    /// Always spelt out here, though a file may leave it out.
    Names from;
    /// The layer whose parameters and settings it uses, if not its own.
    std::string share;
    SettingValues settings;
    /// For its parameters, if not the project's.
    std::optional<Choice> optimizer;
    /// Which block it stands for, if it is of kBlockType.
    std::string block;
    /// Within a block: settings that are not its own, and the block's settings that they follow.
    std::map<std::string, std::string, std::less<>> links;
    /// It passes its first input on unchanged. A loss then does not count.
    bool bypass = false;

    bool isBlock() const { return type == kBlockType; }
    /// Its type, or its block.
    const std::string& kind() const { return isBlock() ? block : type; }
    bool operator==(const Layer&) const = default;
};

/// The shape of a made-up field, or its number of classes. With features, it is a list of indices.
struct RandomField {
    Shape shape;
    int64_t classes = 0;
    int64_t features = 0;
    bool operator==(const RandomField&) const = default;
};

/// Which of several parts of the training and validation rows is held out. With one, the split is as usual.
struct Fold {
    /// From 1.
    int64_t number = 1, count = 1;
    bool operator==(const Fold&) const = default;
};

constexpr int kProjectVersion = 2;

constexpr std::array<const char*, 3> kPartNames{"training", "validation", "test"};

/// A sample's side of the split follows from its identity. These are the exceptions, which evened the parts
/// out.
struct PinnedSamples {
    /// The settings of the split that they were chosen for. Under others, they do not count.
    std::string basis;
    /// Those of a table that make a row's identity. Empty for its inputs.
    Names columns;
    /// Identities in training, validation and test, each in ascending order.
    std::array<std::vector<uint64_t>, 3> parts;
    /// Equal rows were taken for separate observations, and each has an identity of its own.
    bool numbersEqualRows = false;
    bool operator==(const PinnedSamples&) const = default;
};

struct DataSpec {
    std::string kind;
    /// Absolute, though a file may hold them relative to itself.
    Path path, testPath;
    /// Those of dataSettings(kind) and splitSettings().
    SettingValues settings, split;
    Fold fold;

    /// Columns, or one array. Empty for the last column.
    std::vector<std::string> targets;
    /// The array of inputs, or the column that names pictures; and a workbook's sheet. Empty to work them
    /// out.
    std::string input, sheet;
    /// A column whose equal values stay on one side of the split, or a pattern for that part of a file's
    /// name.
    std::string group;
    /// By column, those of columnSettings().
    std::map<std::string, SettingValues> columns;
    /// Lines of a table, files of a folder or indices of an array that are not used, each perhaps with a mark
    /// by which it is found again.
    std::vector<std::string> exclude;
    /// Labels, and the classes that they count as.
    std::map<std::string, std::string> merge;
    /// Labels that replace those of the data, by a picture's file or index; and the classes that were named
    /// in order to give them.
    std::map<std::string, std::string> labels;
    Names addedClasses;
    /// The folder of the masks or boxes that were drawn in the window. Absolute, or empty.
    Path annotations;
    /// Those of augmentSettings().
    SettingValues augment;

    // Random data's.
    std::map<std::string, RandomField> inputs;
    RandomField randomTarget;

    /// Of a text file, as iconv names it. Empty for UTF-8.
    std::string encoding;
    /// The cells that count as missing, if not the usual ones; and the same for single columns.
    std::optional<Names> missing;
    std::map<std::string, Names> missingIn;
    std::optional<PinnedSamples> pinned;
    /// Of the project's format. Version 1 keeps its own split and fitting, so that its runs can be repeated.
    int version = kProjectVersion;

    const DataFormat& format() const { return dataFormat(kind); }
    bool hasTable() const { return !kind.empty() && format().hasTable; }
    bool isDeclared() const { return !kind.empty() && format().isDeclared; }
    /// Whether its kind has that setting.
    bool offers(std::string_view setting) const { return findSetting(format().settings, setting) != nullptr; }
    /// Null where the data is left to decide.
    const Task* task() const;
    Settings options() const;
    Settings splitOptions() const;
    bool operator==(const DataSpec&) const = default;
};

/// Made while a run went on, and made again by each run of the project. What is zero stays as it was.
struct MidRunChange {
    /// It holds once this many steps are done.
    int64_t step = 0;
    double learningRate = 0;
    int64_t epochs = 0;
    bool operator==(const MidRunChange&) const = default;
};

struct Training {
    Choice optimizer{"adamw", {}};
    /// For parameters with one axis, which are biases and the scales of normalisation, if not `optimizer`.
    std::optional<Choice> biasOptimizer;
    Choice schedule{"constant", {}};
    /// Those of trainingSettings().
    SettingValues settings;
    /// In the order of their steps.
    std::vector<MidRunChange> changes;
    /// A run whose best weights are taken, in the layers that they fit; or the user's own file of weights for
    /// the pretrained network. May be empty.
    Path startFrom;
    /// The name of a published network, whose weights are taken unless `startFrom` gives others. May be
    /// empty.
    std::string pretrained;

    bool startsAfresh() const { return startFrom.empty() && pretrained.empty(); }

    Settings options() const;
    int64_t batchSize() const;
    int64_t seed() const;
    int64_t patience() const;
    int64_t members() const;
    Precision precision() const;
    /// What picks the best epoch. Null for the loss.
    const Metric* monitor() const;
    /// With each as often as it is drawn.
    int64_t samplesPerEpoch(int64_t samples) const;
    /// A lone last sample joins the batch before it, since batch norm can make nothing of one.
    int64_t stepsPerEpoch(int64_t samples) const;
    /// The rate and the epochs that hold after `step` steps. Its own step is the one that set the epochs.
    MidRunChange inForceAt(int64_t step) const;
    bool operator==(const Training&) const = default;
};

/// What a sweep tries for one key of the project.
struct Varied {
    enum class Kind { List, Range, LogRange };

    /// As in "network.hidden.units".
    std::string key;
    Kind kind = Kind::List;
    /// Of a range, its two ends.
    std::vector<Value> values;

    double end(size_t index) const;
    bool operator==(const Varied&) const = default;
};

struct SweepSpec {
    /// Those of sweepSettings().
    SettingValues settings;
    std::vector<Varied> varied;

    Settings options() const;
    /// It varies nothing, and has no folds or repeats.
    bool isEmpty() const;
    bool operator==(const SweepSpec&) const = default;
};

struct Position {
    double x = 0, y = 0;
    bool operator==(const Position&) const = default;
};

using Layout = std::map<std::string, Position, std::less<>>;

/// Layers wired together: a project's own, or a block's.
struct Diagram {
    std::vector<Layer> network;
    /// The layer that is the result. If empty: what a project's first loss reads, or a block's last layer.
    std::string output;
    /// Places on the canvas, by layer.
    Layout layout;

    const Layer* find(std::string_view name) const;
    bool operator==(const Diagram&) const = default;
};

/// Its input layers stand for what each use of it reads, in their order.
struct Block : Diagram {
    /// Its own settings, to which its layers link theirs.
    SettingValues defaults;
    bool operator==(const Block&) const = default;
};

using Blocks = std::map<std::string, Block, std::less<>>;

/// Layers with the blocks that they use, as they are copied from one project to another.
struct Fragment : Diagram {
    Blocks blocks;
    bool operator==(const Fragment&) const = default;
};

struct Project : Fragment {
    DataSpec data;
    Training training;
    SweepSpec sweep;
    bool operator==(const Project&) const = default;
};

const std::vector<Setting>& splitSettings();
const std::vector<Setting>& columnSettings();
const std::vector<Setting>& augmentSettings();
const std::vector<Setting>& trainingSettings();
const std::vector<Setting>& sweepSettings();

/// Whether that setting of augmentSettings() applies to this kind of data.
bool canAugment(const DataSpec& spec, std::string_view setting);
/// Of the data's keys, only those that leave the target and the held-out samples as they are.
bool canBeSwept(std::string_view key);

/// Throws unless a layer may have this name.
void checkLayerName(std::string_view name);

}  // namespace espalier
