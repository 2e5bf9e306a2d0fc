// Starts the kernels that nvcc compiles.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/kernels/kernels.h"

namespace espalier::gpu {

cudaError_t enqueue(const Launch& launch, cudaStream_t stream);
cudaError_t enqueue(const Sort& sort, cudaStream_t stream);

/// Sets the sort's scratchBytes from its count and bits.
cudaError_t measure(Sort& sort);

}  // namespace espalier::gpu
