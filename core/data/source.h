// One file or folder of data, read into memory. Each kind of data implements this.
#pragma once

#include "core/data/summary.h"
#include "core/project/schema.h"
#include "core/steps/split.h"

namespace espalier {

/// The name of the field, where the data has only one.
constexpr const char* kMainInput = "x";

struct Study {
    DataSummary summary;
    SplitHints hints;
};

class Source {
public:
    virtual ~Source() = default;

    /// Works out what the data means, for training. May throw UnusableData.
    virtual Study study() = 0;
    /// Fits the preprocessing on these rows. It follows study().
    virtual Schema fit(const Rows& training) const = 0;
    /// Encodes every row for a model, which may have been fitted on other data.
    virtual Samples encode(const Schema& schema, bool withTarget) const = 0;
    /// A hash of the content.
    virtual uint64_t fingerprint() const = 0;
    /// The test set that lies with the data, if there is one.
    virtual Path ownTestSet() const { return {}; }
};

/// `known` is the schema of the model that the data is read for, if there is one yet.
std::unique_ptr<Source> openSource(const DataSpec& spec, const Path& path, const Schema* known = nullptr);

std::unique_ptr<Source> openTable(const DataSpec& spec, const Path& path, const Schema* known);
std::unique_ptr<Source> openIdx(const DataSpec& spec, const Path& path);
std::unique_ptr<Source> openLibsvm(const DataSpec& spec, const Path& path);
std::unique_ptr<Source> openChess(const DataSpec& spec, const Path& path);
std::unique_ptr<Source> openRandom(const DataSpec& spec);

}  // namespace espalier
