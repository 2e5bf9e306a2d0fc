// The sizes of one core's caches, from which blocks, bands and slices take theirs.
#pragma once

#include <cstdint>

namespace espalier::cpu {

/// In floats.
struct Caches {
    int64_t first, second;
};

const Caches& caches();

}  // namespace espalier::cpu
