// The entry point of the module.
#include "core/runtime/gpu_module.h"
#include "gpu/backend/gpu_backend.h"
#include "gpu/cuda/cuda_machine.h"
#include "gpu/cuda/status.h"

namespace espalier::gpu {
namespace {

constexpr int kLeastCapability = 75;

int capabilityOf(const cudaDeviceProp& gpu) { return 10 * gpu.major + gpu.minor; }

int ordinalOf(const GpuRequest& request) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "start");
    if (count == 0) check(cudaErrorNoDevice, "start");
    return request.index % count;
}

cudaDeviceProp propertiesOf(int ordinal) {
    cudaDeviceProp gpu{};
    check(cudaGetDeviceProperties(&gpu, ordinal), "describe itself");
    if (capabilityOf(gpu) < kLeastCapability) {
        throw DeviceError("the {} has compute capability {}.{}, and Espalier needs 7.5 or later.", gpu.name,
                          gpu.major, gpu.minor);
    }
    return gpu;
}

class CudaGpu : public Gpu {
public:
    explicit CudaGpu(GpuRequest request) : request_(std::move(request)) {}

    std::string description() const override {
        const cudaDeviceProp gpu = propertiesOf(ordinalOf(request_));
        return fmt::format("{}, {:.0f} GB", gpu.name, static_cast<double>(gpu.totalGlobalMem) / (1 << 30));
    }

    std::unique_ptr<Backend> open() const override {
        const int ordinal = ordinalOf(request_);
        return makeGpuBackend(
            makeCudaMachine(ordinal, capabilityOf(propertiesOf(ordinal)), request_, codes_));
    }

private:
    GpuRequest request_;
    std::shared_ptr<DeviceCodeCache> codes_ = std::make_shared<DeviceCodeCache>();
};

}  // namespace
}  // namespace espalier::gpu

espalier::Gpu* espalierGpu(const espalier::GpuRequest& request) {
    return new espalier::gpu::CudaGpu(request);
}
