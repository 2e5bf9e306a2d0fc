// The commands of espalier-cli. Each returns the exit status, or throws an Error.
#pragma once

#include "app/cli/ranks.h"
#include "core/base/json.h"
#include "core/pretrained/start.h"
#include "core/train/run_folder.h"

namespace espalier::cli {

// The options that several commands share.
struct PrintOptions {
    bool json = false;
};

struct ProjectOptions {
    std::string project;
    Names overrides;
};

struct DeviceOptions {
    Device device;
    /// Null unless the command is shared among the ranks of mpirun.
    Ranks* ranks = nullptr;
};

struct ModelOptions {
    /// A run's folder, a checkpoint or a model file.
    std::string run;
    std::optional<Which> checkpoint;
    /// Where the run's own data is now, and the encoding of other data.
    std::string movedData, encoding;

    /// The level of prediction intervals, if the user gave one.
    std::optional<double> interval;
    /// A forecaster is trained anew on all its data.
    bool refits = false;

    Which which() const { return checkpoint.value_or(Which::Best); }
};

struct FileOptions {
    std::string output;
    bool force = false;
};

/// Those of a command that trains.
struct TrainingOptions : PrintOptions, DeviceOptions {};

struct NewArguments : PrintOptions, FileOptions {
    std::string data, test, input, sheet, encoding, group, task, templateName;
    Names overrides, targets, merges;
    std::optional<int64_t> window, horizon, cut;
    std::string recording;
    /// The run that fine-tuning starts from.
    std::string from;
    std::string normalisation;
    bool unfrozen = false;
    /// The name of a published network, or a file of its weights.
    std::string pretrained;
};

struct PretrainedArguments : PrintOptions {
    std::string name;
};

struct LabelsArguments : PrintOptions, DeviceOptions, ProjectOptions, FileOptions {
    std::string run;
};
struct CheckArguments : PrintOptions, ProjectOptions {};
struct PackArguments : PrintOptions, FileOptions {
    std::string project;
    Names runs;
    bool withData = false;
};
struct LayersArguments : PrintOptions {
    bool markdown = false;
};

struct TrainArguments : TrainingOptions, ProjectOptions {
    std::string output;
    /// The run that a fork starts from.
    std::string from;
    std::optional<Which> checkpoint;
    bool unfreezes = false;
};
struct ResumeArguments : TrainingOptions {
    std::string run, movedData;
    int64_t epochs = 0;
    double learningRate = 0;
};
struct SweepArguments : TrainingOptions, ProjectOptions {
    std::string output;
    std::optional<double> seconds;
};
struct FindRateArguments : PrintOptions, DeviceOptions, ProjectOptions {};
struct BenchArguments : PrintOptions, DeviceOptions, ProjectOptions {
    double seconds = 3;
};
struct DevicesArguments : PrintOptions, DeviceOptions {
    bool check = false;
};

struct EvaluateArguments : PrintOptions, DeviceOptions, ModelOptions {
    std::string data;
    Names merges;
    bool validation = false;
};
struct ExplainArguments : PrintOptions, DeviceOptions, ModelOptions, FileOptions {
    /// A column for a curve, data for shares, and a class, label or target.
    std::string column, rows, of;
};
struct ThresholdArguments : PrintOptions, DeviceOptions, ModelOptions {
    /// "auto", "none" or a number.
    std::string threshold = "auto";
    /// Of a false alarm and of a miss. Empty if they are not given.
    Numbers costs;
    std::optional<double> falseAlarms;
};
struct PredictArguments : PrintOptions, DeviceOptions, ModelOptions, FileOptions {
    std::string data, layer;
};
struct ForecastArguments : PrintOptions, DeviceOptions, ModelOptions, FileOptions {
    std::string data;
    std::optional<int64_t> steps;
};

struct ExportArguments : PrintOptions, ModelOptions, FileOptions {
    Names metadata;
    Precision precision = Precision::F32;
    bool isInt8 = false;
    Names floatLayers;
    int64_t batch = 0;
};
struct ImportArguments : PrintOptions {
    std::string model, output, project;
    Shape shape;
};

/// Adds each LABEL=CLASS of --merge, and returns the labels.
Names addMerges(const Names& merges, DataSpec& spec);
Checkpoint chosenCheckpoint(const ModelOptions& arguments);
/// For --pretrained. A name is downloaded if need be.
PretrainedStart pretrainedStartFor(const std::string& nameOrFile, const DataSpec& data);
/// It warns if that has changed.
Dataset ownDataOf(const Checkpoint& checkpoint);

int run(int argc, char** argv);

int newProject(const NewArguments& arguments);
int check(const CheckArguments& arguments);
int pretrained(const PretrainedArguments& arguments);
int labels(const LabelsArguments& arguments);
int pack(const PackArguments& arguments);
int layers(const LayersArguments& arguments);
int train(const TrainArguments& arguments);
int resume(const ResumeArguments& arguments);
int sweep(const SweepArguments& arguments);
/// For a project that has nothing to sweep.
int improve(const Project& project, const SweepArguments& arguments);
int findRate(const FindRateArguments& arguments);
int bench(const BenchArguments& arguments);
int devices(const DevicesArguments& arguments);
int evaluate(const EvaluateArguments& arguments);
int explain(const ExplainArguments& arguments);
/// Writes an activation map for each picture.
int explainPictures(const ExplainArguments& arguments, const Model& model);
int threshold(const ThresholdArguments& arguments);
int predict(const PredictArguments& arguments);
int forecast(const ForecastArguments& arguments);
int exportRun(const ExportArguments& arguments);
int importRun(const ImportArguments& arguments);

}  // namespace espalier::cli
