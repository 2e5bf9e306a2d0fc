// The tuned backend for the processor.
#pragma once

#include "core/runtime/backend.h"
#include "core/runtime/compiler.h"

namespace espalier {

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options = {});

/// What such a backend adds to the compiler.
BackendPasses cpuPasses(int64_t batch, int threads);

}  // namespace espalier
