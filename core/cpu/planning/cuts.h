// Whether a kernel can be run on a few samples at a time, and what it then looks like.
#pragma once

#include "core/runtime/plan.h"

namespace espalier::cpu {

/// What a run on some samples does with one operand.
enum class Use {
    /// It reads or writes those samples' part, which is one stretch of memory.
    Part,
    /// It reads all of it, as with weights.
    Whole,
    /// It adds to all of it, as with their gradients.
    Summed,
};

struct Cut {
    std::vector<Use> inputs, outputs;
};

/// None unless the kernel's work falls into `batch` like parts along its first axis.
std::optional<Cut> cutOf(const Kernel& kernel, int64_t batch);

/// The same kernel for `samples` of the `batch`.
Kernel resized(Kernel kernel, const Cut& cut, int64_t batch, int64_t samples);

}  // namespace espalier::cpu
