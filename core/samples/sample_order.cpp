#include "core/samples/sample_order.h"

#include <algorithm>

#include "core/base/random.h"

namespace espalier {

std::span<const int32_t> SampleOrder::rows(int64_t epoch, int64_t begin, int64_t end) {
    const uint64_t key = mix(mix(hashBytes("order"), seed_), epoch);
    if (epoch != epoch_) {
        starts_ = split_.training;
        RandomSequence(key).shuffle(starts_);
        epoch_ = epoch;
        window_ = -1;
    }
    if (split_.run == 1) return std::span(starts_).subspan(begin, end - begin);

    const int64_t runs = std::max(1, (1 << 20) / split_.run);
    const int64_t size = runs * split_.run;
    batch_.clear();
    for (int64_t index = begin; index < end; ++index) {
        if (index / size != window_) {
            window_ = index / size;
            const std::span rest = std::span(starts_).subspan(window_ * runs);
            windowRows_ = spelledOut(rest.first(std::min(runs, std::ssize(rest))), split_.run);
            RandomSequence(mix(~key, window_)).shuffle(windowRows_);
        }
        batch_.push_back(windowRows_[index % size]);
    }
    return batch_;
}

}  // namespace espalier
