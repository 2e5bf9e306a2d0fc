// A run at one moment, and its form as an HDF5 file.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"
#include "core/train/progress.h"

namespace espalier {

struct Checkpoint {
    Model model;
    NamedArrays optimizer;
    Split split;
    uint64_t fingerprint = 0;
    Progress progress;

    /// It then has weights alone: no data, and no optimiser.
    bool isImported() const { return split.training.empty(); }
    DataBinding binding() const { return {model.schema, split, fingerprint}; }
};

void saveCheckpoint(const Checkpoint& checkpoint, const Path& path);

enum class Tensors { Load, Skip };

/// If the data is no longer where it was, but has moved along with the file, the project points there.
Checkpoint loadCheckpoint(const Path& path, Tensors tensors = Tensors::Load);

/// Reads the run's data again, and throws if it is gone or has changed.
Dataset datasetOf(const Checkpoint& checkpoint, const OnProgress& onProgress = {});

}  // namespace espalier
