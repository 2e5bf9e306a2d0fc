// Divides samples among training, validation and test.
#pragma once

#include "core/data/samples.h"

namespace espalier {

/// Each part is in ascending order.
struct Split {
    Rows training, validation, test;
    bool operator==(const Split&) const = default;
};

/// What a split must respect. Each list is as long as `rows`.
struct SplitHints {
    Rows rows;
    /// Each stratum is divided in the same shares. Empty for a single one.
    std::vector<int32_t> strata;
    /// Rows with an equal key in any of these lists stay on one side.
    std::vector<std::vector<uint64_t>> together;
};

/// Depends on its arguments alone. Throws if a part that is asked for would be empty.
Split makeSplit(const SplitHints& hints, const Settings& options, bool hasOwnTestSet);

}  // namespace espalier
