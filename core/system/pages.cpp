#include "core/system/pages.h"

#include <memory>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace espalier {

double installedMemory() { return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize(); }

void returnFreedMemory() { malloc_trim(0); }

void preferHugePages(void* block, std::size_t bytes) {
    if (std::align(kHugePage, kHugePage, block, bytes) != nullptr)
        madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace espalier
