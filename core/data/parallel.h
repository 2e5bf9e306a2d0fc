// Shares independent pieces of work among the cores.
#pragma once

#include <cstdint>
#include <functional>

namespace espalier {

/// For the work that the calling thread shares out from now on. With 0, all the cores that it may run on.
void setLoadingThreads(int threads);

/// Calls `work` with each number below `count`. If any calls throw, the first in order is thrown again.
void forEachInParallel(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace espalier
