#include "core/base/memory.h"

#include <cstring>

#include "core/base/error.h"
#include "core/system/control_groups.h"

namespace espalier {

void requireMemory(double bytes, std::string_view what, std::string_view advice) {
    const double installed = installedMemory();
    static const std::optional<double> kLimit = memoryLimit();
    if (kLimit && *kLimit < installed && bytes > *kLimit) {
        throw Error(
            "{} would need {:.2f} GB of memory, but this container or job is limited to {:.2f} GB. {}", what,
            bytes / 1e9, *kLimit / 1e9, advice);
    }
    if (bytes > installed) {
        throw Error("{} would need {:.1f} GB of memory, but this machine has {:.1f} GB. {}", what,
                    bytes / 1e9, installed / 1e9, advice);
    }
}

bool AlignedMemory::reserve(std::size_t bytes) {
    if (bytes <= bytes_) return false;
    constexpr std::size_t kCacheLine = 64;

    const std::size_t alignment = bytes >= kHugePage / 2 ? kHugePage : kCacheLine;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    void* data = std::aligned_alloc(alignment, bytes);
    if (data == nullptr) throw Error("there is not enough free memory for another {} MB.", bytes / 1'000'000);
    data_.reset(data);
    // Large tensors are swept whole in each step, which overruns the TLB when pages are small.
    preferHugePages(data, bytes);
    std::memset(data, 0, bytes);
    bytes_ = bytes;
    return true;
}

}  // namespace espalier
