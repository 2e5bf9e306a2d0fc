// Shares independent pieces of work, such as files to decode, among the cores.
#pragma once

#include <functional>

#include "core/base/types.h"

namespace espalier {

/// For all later calls of forEachInParallel(), on any thread. With 0, all the cores that the process may use.
void setLoadingThreads(int threads);

/// Calls `work` with each number below `count`. If any calls throw, the first in order is thrown again.
void forEachInParallel(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace espalier
