// Finds equal keys in time that grows as their number does.
#pragma once

#include <span>

#include "core/base/types.h"

namespace espalier {

/// For each key, the index of the first that equals it.
std::vector<int32_t> firstOfEach(std::span<const uint64_t> keys);

}  // namespace espalier
