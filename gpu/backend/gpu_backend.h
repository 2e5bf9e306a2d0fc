// The backend for a machine with its own memory, which runs each step as one recording.
#pragma once

#include "core/runtime/backend.h"
#include "gpu/backend/machine.h"
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

struct GpuOptions {
    bool packsLaunches = true;
    LoweringLimits limits;
};

std::unique_ptr<Backend> makeGpuBackend(std::unique_ptr<Machine> machine, const GpuOptions& options = {});

}  // namespace espalier::gpu
