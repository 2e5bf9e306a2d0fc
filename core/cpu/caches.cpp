#include "core/cpu/caches.h"

#include <algorithm>

#include <unistd.h>

namespace espalier::cpu {

const Caches& caches() {
    // Many ARM systems report nothing, and some a cache that a cluster of cores shares.
    const auto floatsIn = [](int name, int64_t usualKb, int64_t leastKb, int64_t mostKb) {
        const int64_t kilobytes = sysconf(name) / 1024;
        return std::clamp(kilobytes > 0 ? kilobytes : usualKb, leastKb, mostKb) * 256;
    };
    static const Caches kCaches{floatsIn(_SC_LEVEL1_DCACHE_SIZE, 32, 16, 64),
                                floatsIn(_SC_LEVEL2_CACHE_SIZE, 512, 256, 2048)};
    return kCaches;
}

}  // namespace espalier::cpu
