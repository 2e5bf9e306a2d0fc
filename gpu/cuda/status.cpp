#include "gpu/cuda/status.h"

#include "core/runtime/backend.h"

namespace espalier::gpu {
namespace {

[[noreturn]] void outOfMemory() {
    throw DeviceError("the GPU is out of memory. Lower the batch size, or close other programs that use it.");
}

[[noreturn]] void driverTooOld() {
    throw DeviceError("the NVIDIA driver is too old for CUDA {}.{}. Install a newer one.",
                      CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

[[noreturn]] void failed(const char* work, const char* reason) {
    throw DeviceError("the GPU failed to {} ({}).", work, reason != nullptr ? reason : "unknown error");
}

}  // namespace

void check(cudaError_t status, const char* work) {
    if (status == cudaSuccess) return;
    static_cast<void>(cudaGetLastError());  // Clears it, or CUB would report it again as its own.
    if (status == cudaErrorMemoryAllocation) outOfMemory();
    if (status == cudaErrorNoDevice) throw DeviceError("the NVIDIA driver finds no GPU.");
    if (status == cudaErrorInsufficientDriver || status == cudaErrorUnsupportedPtxVersion ||
        status == cudaErrorCallRequiresNewerDriver) {
        driverTooOld();
    }
    failed(work, cudaGetErrorString(status));
}

void check(CUresult status, const char* work) {
    if (status == CUDA_SUCCESS) return;
    if (status == CUDA_ERROR_OUT_OF_MEMORY) outOfMemory();
    if (status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) driverTooOld();
    const char* reason = nullptr;
    failed(work, cuGetErrorString(status, &reason) == CUDA_SUCCESS ? reason : nullptr);
}

void check(cublasStatus_t status, const char* work) {
    if (status == CUBLAS_STATUS_ALLOC_FAILED) outOfMemory();
    if (status != CUBLAS_STATUS_SUCCESS) failed(work, cublasGetStatusString(status));
}

}  // namespace espalier::gpu
