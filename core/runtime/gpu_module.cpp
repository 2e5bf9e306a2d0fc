#include "core/runtime/gpu_module.h"

#include <filesystem>
#include <mutex>

#include "core/system/process.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

bool hasDriver() { return SharedLibrary("libcuda.so.1").isLoaded(); }

fs::path modulePath() { return besideProgram(ESPALIER_GPU_MODULE); }

bool hasModule() {
    std::error_code ignored;
    return fs::exists(modulePath(), ignored);
}

std::unique_ptr<Gpu> loadGpu(const GpuRequest& request) {
    if (!hasDriver()) throw DeviceError("no NVIDIA driver is installed.");
    if (!hasModule())
        throw DeviceError(
            "this Espalier was built without CUDA. Install the CUDA Toolkit, and build it again.");
    const SharedLibrary module(modulePath());
    void* entry = module.find("espalierGpu");
    if (entry == nullptr)
        throw DeviceError("the CUDA module does not load ({}). It needs NVIDIA's cuBLAS and NVRTC.",
                          module.failure());
    return std::unique_ptr<Gpu>(reinterpret_cast<decltype(&espalierGpu)>(entry)(request));
}

class InstalledGpu : public Gpu {
public:
    explicit InstalledGpu(GpuRequest request) : request_(std::move(request)) {}

    bool isInstalled() const override { return hasModule() && hasDriver(); }
    std::string description() const override { return loaded().description(); }
    std::unique_ptr<Backend> open() const override { return loaded().open(); }

private:
    const Gpu& loaded() const {
        const std::scoped_lock lock(mutex_);
        if (!loaded_) loaded_ = loadGpu(request_);
        return *loaded_;
    }

    GpuRequest request_;
    mutable std::mutex mutex_;
    mutable std::unique_ptr<Gpu> loaded_;
};

}  // namespace

std::unique_ptr<Gpu> findGpu(GpuRequest request) {
    return std::make_unique<InstalledGpu>(std::move(request));
}

const Gpu& installedGpu() {
    static const InstalledGpu kGpu({});
    return kGpu;
}

}  // namespace espalier
