// Rough costs of kernels, for deciding how to cut them.
#pragma once

#include "core/runtime/plan.h"

namespace espalier::cpu {

/// In additions of one float. A core does a vector of them in a cycle, or two of multiply-adds.
int64_t costOf(const Kernel& kernel);

}  // namespace espalier::cpu
