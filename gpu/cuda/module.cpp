// The entry point of the module.
#include "core/runtime/gpu_module.h"
#include "gpu/backend/gpu_backend.h"
#include "gpu/cuda/cuda_machine.h"
#include "gpu/cuda/status.h"

namespace espalier::gpu {
namespace {

constexpr int kLeastCapability = 75;

int capabilityOf(const cudaDeviceProp& gpu) { return 10 * gpu.major + gpu.minor; }

cudaDeviceProp firstGpu() {
    int count = 0;
    check(cudaGetDeviceCount(&count), "start");
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, 0), "describe itself");
    if (capabilityOf(gpu) < kLeastCapability) {
        throw DeviceError("the {} has compute capability {}.{}, and Espalier needs 7.5 or later.", gpu.name,
                          gpu.major, gpu.minor);
    }
    return gpu;
}

class CudaGpu : public Gpu {
public:
    std::string description() const override {
        const cudaDeviceProp gpu = firstGpu();
        return fmt::format("{}, {:.0f} GB", gpu.name, static_cast<double>(gpu.totalGlobalMem) / (1 << 30));
    }

    std::unique_ptr<Backend> open() const override {
        return makeGpuBackend(makeCudaMachine(capabilityOf(firstGpu())));
    }
};

}  // namespace
}  // namespace espalier::gpu

const espalier::Gpu* espalierGpu() {
    static const espalier::gpu::CudaGpu kGpu;
    return &kGpu;
}
