// The order in which an epoch meets its training samples: a pure function of seed, epoch and position.
#pragma once

#include "core/samples/split.h"

namespace espalier {

/// Runs of rows are shuffled, and then the rows within each window of about a million. A file
/// larger than memory is thus read in long pieces, and only one window is listed at a time.
class SampleOrder {
public:
    /// `split` must outlive it.
    SampleOrder(const Split& split, int64_t seed) : split_(split), seed_(seed) {}

    /// Valid until the next call.
    std::span<const int32_t> rows(int64_t epoch, int64_t begin, int64_t end);

private:
    const Split& split_;
    int64_t seed_;
    int64_t epoch_ = -1, window_ = -1;
    Rows starts_, windowRows_, batch_;
};

}  // namespace espalier
