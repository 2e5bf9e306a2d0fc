// The programs' operator new. It asks for huge pages for large blocks, such as a data set's, since faulting
// those in by small pages takes longer than reading them from a file.
#include <cstdlib>
#include <new>

#include "core/base/memory.h"

void* operator new(std::size_t bytes) {
    void* const block = std::malloc(bytes > 0 ? bytes : 1);
    if (block == nullptr) throw std::bad_alloc();
    if (bytes >= 2 * espalier::kHugePage) espalier::preferHugePages(block, bytes);
    return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
