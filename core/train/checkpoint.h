// A run at one moment, and its form as an HDF5 file.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"
#include "core/train/frozen_weights.h"
#include "core/train/progress.h"

namespace espalier {

struct Checkpoint {
    Model model;
    NamedArrays optimizer;
    Split split;
    uint64_t fingerprint = 0;
    Progress progress;
    /// Null for data whose samples have no identity, and in checkpoints before version 3.
    std::shared_ptr<const SampleRoster> roster;
    /// While a run is being trained, those that the model lacks. Null once a checkpoint has been loaded.
    std::shared_ptr<const FrozenWeights> frozen;

    /// It then has weights alone: no data, and no optimiser.
    bool isImported() const { return split.training.empty(); }
    DataBinding binding() const { return {model.schema.uncalibrated(), split, fingerprint, roster}; }
};

/// For a file in this folder.
std::string checkpointBytes(const Checkpoint& checkpoint, const Path& folder);
void saveCheckpoint(const Checkpoint& checkpoint, const Path& path);

enum class Tensors { Load, WeightsOnly, Skip };

/// If the data is no longer where it was, but has moved along with the file, the project points there.
Checkpoint loadCheckpoint(const Path& path, Tensors tensors = Tensors::Load);

/// Points the project's missing paths to where they are, if they have moved along with this checkpoint.
void followMove(Project& project, const Path& checkpoint);

/// Reads the run's data again, to score it. If that has changed, each part keeps those of its samples that
/// remain, and the summary says so.
Dataset datasetOf(const Checkpoint& checkpoint, const OnProgress& onProgress = {});
/// For training on. Throws if it has changed.
Dataset unchangedDatasetOf(const Checkpoint& checkpoint);

}  // namespace espalier
