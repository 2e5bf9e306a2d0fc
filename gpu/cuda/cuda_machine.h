// A real GPU as a Machine: a recording is a CUDA graph, and inputs are copied on a second stream.
#pragma once

#include "gpu/backend/machine.h"

namespace espalier::gpu {

/// `capability` is that of the first GPU, as in 86.
std::unique_ptr<Machine> makeCudaMachine(int capability);

}  // namespace espalier::gpu
