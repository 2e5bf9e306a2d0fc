// A project's data, ready for training: read, split, fitted and encoded.
#pragma once

#include "core/data/source.h"
#include "core/steps/stepper.h"

namespace espalier {

/// What a run fixes about its data when it begins.
struct DataBinding {
    Schema schema;
    Split split;
    uint64_t fingerprint = 0;
};

struct Dataset {
    DataSummary summary;
    DataBinding binding;
    Samples samples;
    /// A test set apart from `samples`, if there is one.
    std::optional<Samples> ownTest;
    Rows ownTestRows;

    TrainingData forTraining() const { return {binding.schema, samples, binding.split}; }
    const Samples& testSamples() const { return ownTest ? *ownTest : samples; }
    const Rows& testRows() const { return ownTest ? ownTestRows : binding.split.test; }
    const Samples& samplesOf(Part part) const { return part == Part::Test ? testSamples() : samples; }
    /// `part` is the validation or the test set.
    const Rows& heldOutRows(Part part) const {
        return part == Part::Test ? testRows() : binding.split.validation;
    }
};

/// Its summary holds the audit.
Dataset loadDataset(const DataSpec& spec, const OnProgress& onProgress = {});

/// Reads the data of an earlier run again. Throws if its content has changed.
Dataset reloadDataset(const DataSpec& spec, const DataBinding& binding, const OnProgress& onProgress = {});

/// Reads other data for a trained model. Of data with its own test part, that part is scored.
Samples loadSamples(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget);

/// One row of a table as a user has typed it, with a cell for each of the schema's columns.
Samples typedSample(const DataSpec& spec, const Schema& schema, const std::vector<std::string>& cells);

}  // namespace espalier
