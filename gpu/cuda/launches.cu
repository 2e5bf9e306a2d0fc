#include <cub/device/device_radix_sort.cuh>

#include "gpu/cuda/launches.h"

namespace espalier::gpu {
namespace {

template <class Body>
__global__ void __launch_bounds__(kBlock) eachIndex(const Body body, int64_t threads) {
    const int64_t index = int64_t{blockIdx.x} * kBlock + threadIdx.x;
    if (index < threads) body(index);
}

template <class... Arguments>
cudaError_t start(void (*kernel)(Arguments...), int64_t blocks, cudaStream_t stream, Arguments... arguments) {
    void* pointers[] = {&arguments...};
    return cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(blocks)), dim3(kBlock), pointers, 0, stream);
}

/// With no scratch memory, CUB only says how much it needs.
cudaError_t radixSort(Sort& sort, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(sort.scratch, sort.scratchBytes, sort.keys, sort.sortedKeys,
                                           sort.values, sort.sortedValues, sort.count, 0, sort.bits, stream);
}

}  // namespace

cudaError_t enqueue(const Launch& launch, cudaStream_t stream) {
    return std::visit(
        [&](auto body) {
            return start(eachIndex<decltype(body)>, divideUp(launch.threads, kBlock), stream, body,
                         launch.threads);
        },
        launch.body);
}

cudaError_t enqueue(const Sort& sort, cudaStream_t stream) {
    Sort copy = sort;
    return radixSort(copy, stream);
}

cudaError_t measure(Sort& sort) {
    sort.scratch = nullptr;
    return radixSort(sort, nullptr);
}

}  // namespace espalier::gpu
