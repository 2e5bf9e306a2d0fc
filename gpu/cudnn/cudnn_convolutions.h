// Convolutions by cuDNN 9, which is loaded at run time where it is installed.
#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include "gpu/lowering/command.h"
#include "gpu/lowering/convolution.h"

namespace espalier::gpu {

class CudnnConvolutions {
public:
    virtual ~CudnnConvolutions() = default;

    /// As Machine::libraryMethod().
    virtual std::optional<ConvolutionMethod> method(const Convolution& convolution, size_t rank) = 0;
    virtual void enqueue(const LibraryCall& call) = 0;
};

/// Null if cuDNN is not installed, or does not start on the current GPU.
std::unique_ptr<CudnnConvolutions> startCudnn(cudaStream_t stream);

}  // namespace espalier::gpu
