// Turns the statuses of CUDA and cuBLAS into plain messages, and owns their handles.
#pragma once

#include <memory>

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>

namespace espalier::gpu {

// Each throws a DeviceError unless all is well. `work` completes "the GPU failed to ...".
void check(cudaError_t status, const char* work);
void check(CUresult status, const char* work);
void check(cublasStatus_t status, const char* work);

/// A destructor cannot throw. If releasing fails, the GPU is lost, and every other call reports that.
template <auto Destroy>
struct Release {
    template <class T>
    void operator()(T* handle) const {
        static_cast<void>(Destroy(handle));
    }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

}  // namespace espalier::gpu
