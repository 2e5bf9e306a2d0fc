// Divides samples among training, validation and test.
#pragma once

#include "core/project/project.h"
#include "core/samples/samples.h"

namespace espalier {

enum class Part : uint8_t { Training, Validation, Test };

/// Each part is in ascending order.
struct Split {
    Rows training, validation, test;
    /// Each training row stands for this many from it on, so that a huge file needs no list of all its rows.
    int32_t run = 1;

    int64_t trainingSamples() const { return std::ssize(training) * run; }
    bool operator==(const Split&) const = default;
};

/// What a split must respect. Each list is as long as `rows`.
struct SplitHints {
    Rows rows;
    /// Each stratum is divided in the same shares. Empty for a single one.
    std::vector<int32_t> strata;
    /// Rows with an equal key in any of these lists stay on one side.
    std::vector<std::vector<uint64_t>> together;
    /// Each row stands for this many from it on. `spare` rows are too few to make a run, and are held out.
    int32_t run = 1;
    Rows spare;
    /// The last rows are held out, whatever the settings say.
    bool ordered = false;
    /// If the data brings its own split. A part that it lacks is taken from its training rows.
    std::vector<Part> parts;
    /// What decides each row's side, whatever else the data holds. With none, the rows are dealt out by
    /// number.
    std::vector<uint64_t> identities;
    /// What those were made from: a table's columns, and the name of any group.
    Names identityColumns;
    std::string group;
    /// Equal rows were given identities of their own.
    bool numbersEqualRows = false;
    /// What the identities were before a group's took their place. Empty if there is no group.
    std::vector<uint64_t> ungroupedIdentities;
    /// One sample teaches much, so a handful are all trained on, unless the settings ask for held-out parts.
    bool fewSuffice = false;
    /// For forecasts: the index of the first sample that begins after this one's last step. Samples that
    /// reach into a later part are left out.
    Rows clearFrom;
    /// Rows that are left out if they fall to training, in ascending order.
    Rows untrainable;
};

struct Division {
    Split split;
    /// What the project must store for these samples to keep their sides. None if they have no identity.
    std::optional<PinnedSamples> pinned;
    /// By row, equal for rows that had to stay together. Empty if none had to.
    std::vector<int32_t> groups;
    /// The pinned sides could not be kept, since too many rows have come to belong together.
    bool isDealtAnew = false;
};

/// All the rows of the runs that begin at `starts`.
Rows spelledOut(std::span<const int32_t> starts, int32_t run);

/// The group that the spec's samples were pinned under, in lower case. Empty if there was none.
std::string pinnedGroup(const DataSpec& spec);

/// Depends on its arguments alone. Throws if a part that is asked for would be empty.
Division divide(const SplitHints& hints, const DataSpec& spec, bool hasOwnTestSet);

}  // namespace espalier
