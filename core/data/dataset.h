// A project's data, ready for training: read, split, fitted and encoded.
#pragma once

#include "core/data/source.h"
#include "core/steps/stepper.h"

namespace espalier {

/// What each row held, by which a run's samples are found again in data that has changed.
struct SampleRoster {
    /// By row: Samples::contentKeys, and Samples::groups.
    std::vector<uint64_t> keys;
    std::vector<int32_t> groups;
};

/// What a run fixes about its data when it begins.
struct DataBinding {
    Schema schema;
    Split split;
    uint64_t fingerprint = 0;
    /// May be null.
    std::shared_ptr<const SampleRoster> roster;
};

struct Dataset {
    DataSummary summary;
    DataBinding binding;
    Samples samples;
    /// A test set apart from `samples`, if there is one.
    std::optional<Samples> ownTest;
    Rows ownTestRows;
    /// Its cells. May be null.
    std::shared_ptr<const Table> ownTestTable;
    /// Whether equal inputs mean that a sample was copied.
    bool repeatsAreCopies = false;
    /// For the user, if this is what is left of a run's data.
    std::string change;

    TrainingData forTraining() const { return {binding.schema, samples, binding.split}; }
    const Samples& testSamples() const { return ownTest ? *ownTest : samples; }
    const Rows& testRows() const { return ownTest ? ownTestRows : binding.split.test; }
    const Samples& samplesOf(Part part) const { return part == Part::Test ? testSamples() : samples; }
    /// `part` is the validation or the test set.
    const Rows& heldOutRows(Part part) const {
        return part == Part::Test ? testRows() : binding.split.validation;
    }
};

/// Which column a table predicts if its spec names none.
enum class UnnamedTarget { Last, Likeliest };
/// Its summary holds the audit.
Dataset loadDataset(const DataSpec& spec, const OnProgress& onProgress = {},
                    UnnamedTarget unnamed = UnnamedTarget::Last);

/// With Follow, each part keeps those of its samples that remain.
enum class IfChanged { Refuse, Follow };
/// Reads the data of an earlier run again.
Dataset reloadDataset(const DataSpec& spec, const DataBinding& binding, IfChanged ifChanged,
                      const OnProgress& onProgress = {});

/// Throws if one of these labels of data.merge is nowhere in the samples, given as Samples::merged.
void requireMerged(const Names& labels, const std::set<std::string>& merged);
std::set<std::string> mergedIn(const Dataset& dataset);

struct OtherData {
    Samples samples;
    /// Their cells. May be null.
    std::shared_ptr<const Table> table;
};

/// Reads other data for a trained model. Of data with its own test part, that part is scored.
OtherData loadOtherData(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget,
                        const OnProgress& onProgress = {});
inline Samples loadSamples(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget,
                           const OnProgress& onProgress = {}) {
    return loadOtherData(spec, schema, path, withTarget, onProgress).samples;
}

/// One row of a table as a user has typed it, with a cell for each of the schema's columns.
Samples typedSample(const DataSpec& spec, const Schema& schema, const std::vector<std::string>& cells);

}  // namespace espalier
