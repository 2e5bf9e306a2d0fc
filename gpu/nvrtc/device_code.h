// Compiles generated kernels with NVRTC, which needs neither a GPU nor a driver.
#pragma once

#include "gpu/lowering/source.h"

namespace espalier::gpu {

/// Machine code for a compute capability such as 86, or PTX if the GPU is unknown to this NVRTC.
std::string deviceCode(const SourceFile& file, int capability);

}  // namespace espalier::gpu
