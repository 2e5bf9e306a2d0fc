// The commands of espalier-cli. Each returns the exit status, or throws an Error.
#pragma once

#include "app/cli/ranks.h"
#include "core/project/json.h"
#include "core/train/run_folder.h"

namespace espalier::cli {

/// All that any command can be told; each takes a part.
struct Arguments {
    std::string project, run, data, test, output;
    /// Where a run's own data is now.
    std::string movedData;
    std::string input, sheet, encoding, group, task, templateName, layer;
    /// "best" or "last"; empty for the best.
    std::string checkpoint;
    std::string precision = "f32", normalisation;
    std::vector<std::string> overrides, targets, merges, runs, metadata;
    Shape shape;
    /// The run that a fork, or fine-tuning, starts from.
    std::string from;
    /// "auto", "none" or a number.
    std::string threshold = "auto";
    int64_t window = 0, epochs = 0, batch = 0;
    double learningRate = 0;
    Device device;
    /// Null unless the command is shared among the ranks of mpirun.
    Ranks* ranks = nullptr;
    double seconds = 3;
    bool json = false, force = false, markdown = false, check = false, withData = false, validation = false,
         unfrozen = false;

    Which which() const { return checkpoint == "last" ? Which::Last : Which::Best; }
};

/// Adds each LABEL=CLASS of --merge, and returns the labels.
Names addMerges(const Arguments& arguments, DataSpec& spec);

/// From a run, a checkpoint or a model file.
Checkpoint chosenCheckpoint(const Arguments& arguments);

int run(int argc, char** argv);

int newProject(const Arguments& arguments);
int check(const Arguments& arguments);
int pack(const Arguments& arguments);
int layers(const Arguments& arguments);
int train(const Arguments& arguments);
int resume(const Arguments& arguments);
int sweep(const Arguments& arguments);
int findRate(const Arguments& arguments);
int bench(const Arguments& arguments);
int devices(const Arguments& arguments);
int evaluate(const Arguments& arguments);
int explain(const Arguments& arguments);
int threshold(const Arguments& arguments);
int predict(const Arguments& arguments);
int exportRun(const Arguments& arguments);
int importRun(const Arguments& arguments);

}  // namespace espalier::cli
