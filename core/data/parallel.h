// Shares independent pieces of work among the cores.
#pragma once

#include <cstdint>
#include <functional>

namespace espalier {

/// Calls `work` with each number below `count`. If any calls throw, the first in order is thrown again.
void forEachInParallel(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace espalier
