// One file or folder of data. Each kind of data implements this.
#pragma once

#include "core/base/on_progress.h"
#include "core/data/images/near_copies.h"
#include "core/data/summary.h"
#include "core/project/schema.h"
#include "core/samples/split.h"

namespace espalier {

/// The name of the field, where the data has only one.
constexpr const char* kMainInput = "x";

struct Study {
    DataSummary summary;
    SplitHints hints;
    /// Whether equal inputs mean that a sample was copied, and not merely seen twice.
    bool repeatsAreCopies = true;
    /// By row, its group in the split, or -1. Empty if there are no groups.
    std::vector<int32_t> groupKeys;
};

class Source {
public:
    virtual ~Source() = default;

    /// Puts data.labels in the place of its own. It comes first.
    virtual void relabel() {}
    /// Works out what the data means, for training. Its summary may hold errors.
    virtual Study study() = 0;
    /// Fits the preprocessing on these rows. It follows study().
    virtual Schema fit(const Rows& training) const = 0;
    /// For data with too many samples to keep copies together: takes them out of the held-out parts instead.
    virtual void dropHeldOutCopies(Split& /*split*/) const {}
    /// A hash of the content.
    virtual uint64_t fingerprint() const = 0;
    /// What that was in checkpoints of version 1.
    virtual uint64_t firstFingerprint() const { return fingerprint(); }
    /// Encodes every row for a model, which may have been fitted on other data. It comes last, and once.
    virtual Samples encode(const Schema& schema, bool withTarget) = 0;
    /// By row, for picture files.
    virtual std::vector<Thumbnail> thumbnails() const { return {}; }
    /// The test set that lies with the data, if there is one.
    virtual Path ownTestSet() const { return {}; }
    /// Its cells, or those of its labels. May be null.
    virtual std::shared_ptr<const Table> table() const { return nullptr; }
};

struct Reading {
    DataSpec spec;
    Path path;
    /// That of the model which the data is read for, if there is one yet.
    const Schema* known = nullptr;
    OnProgress onProgress;
    /// Whether this is the very data that the spec's settings were chosen for.
    bool isOwn = true;
    bool wantsTargets = true;
    /// Rows that the model cannot take, such as those of a new class, are passed over.
    bool skipsStrangeRows = false;
    /// For a run whose checkpoint has version 1 or 2, and whose table those releases misread.
    bool asInVersion2 = false;
    /// A table with no named target gets the likeliest column, and not the last.
    bool guessesTarget = false;
};

/// For cells that are already in memory.
std::unique_ptr<Source> sourceOf(Table table, const Reading& reading);

}  // namespace espalier
