// The machine's memory, as the system hands it out.
#pragma once

#include <cstddef>

namespace espalier {

/// In bytes.
double installedMemory();

/// Gives the system back the small blocks that have been freed, which the allocator would otherwise keep.
void returnFreedMemory();

constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// For the huge pages that lie wholly in the block.
void preferHugePages(void* block, std::size_t bytes);

}  // namespace espalier
