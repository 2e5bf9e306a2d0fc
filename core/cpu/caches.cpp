#include "core/cpu/caches.h"

#include <algorithm>

#include "core/system/processor.h"

namespace espalier::cpu {

const Caches& caches() {
    // Many ARM systems report nothing, and some a cache that a cluster of cores shares.
    const auto floatsIn = [](int level, int64_t usualKb, int64_t leastKb, int64_t mostKb) {
        const int64_t kilobytes = cacheBytes(level) / 1024;
        return std::clamp(kilobytes > 0 ? kilobytes : usualKb, leastKb, mostKb) * 256;
    };
    static const Caches kCaches{floatsIn(1, 32, 16, 64), floatsIn(2, 512, 256, 2048)};
    return kCaches;
}

}  // namespace espalier::cpu
