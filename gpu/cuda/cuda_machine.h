// A real GPU as a Machine: a recording is a CUDA graph, and inputs are copied on a second stream.
#pragma once

#include "core/runtime/gpu_module.h"
#include "gpu/backend/machine.h"
#include "gpu/nvrtc/device_code.h"

namespace espalier::gpu {

/// `capability` is that of the GPU, as in 86.
std::unique_ptr<Machine> makeCudaMachine(int ordinal, int capability, const GpuRequest& request,
                                         std::shared_ptr<DeviceCodeCache> codes);

}  // namespace espalier::gpu
