// The tuned backend for the processor: Highway kernels of our own, and oneDNN for convolutions.
#pragma once

#include "core/runtime/backend.h"
#include "core/runtime/compiler.h"

namespace espalier {

/// The cores that this process may run on.
int availableCores();

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options = {});

}  // namespace espalier
