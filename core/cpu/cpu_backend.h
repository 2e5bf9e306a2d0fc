// The tuned backend for the processor.
#pragma once

#include "core/runtime/backend.h"
#include "core/runtime/compiler.h"

namespace espalier {

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options = {});

/// The plan that such a backend runs.
Plan planForCpu(const Program& program, int64_t batch, int threads, const CompileOptions& options = {});

}  // namespace espalier
