#include "gpu/backend/gpu_backend.h"

#include "core/runtime/compiler.h"
#include "gpu/backend/gpu_executable.h"

namespace espalier::gpu {
namespace {

/// Kernels that share memory by chance must run in order, and so cannot share a launch.
constexpr size_t kReuseDelay = 24;

class GpuBackend : public Backend {
public:
    GpuBackend(std::unique_ptr<Machine> machine, const GpuOptions& options)
        : store_(std::move(machine)), options_(options) {}

    std::unique_ptr<Executable> compile(const Program& program, int64_t batch) override {
        return std::make_unique<GpuExecutable>(
            store_, espalier::compile(program, batch, {.reuseDelay = kReuseDelay}), batch, options_);
    }

    void keep(std::span<const KeptField> fields) override { store_.keep(fields); }
    bool queuesSteps() const override { return true; }
    void write(const std::string& name, const Array& value) override { store_.write(name, value); }
    Array read(const std::string& name) override { return store_.read(name); }
    Totals totals() override { return store_.totals(); }
    void setTotals(const Totals& totals) override { store_.setTotals(totals); }
    int64_t refusedSteps() override { return store_.refusedSteps(); }

private:
    DeviceStore store_;
    GpuOptions options_;
};

}  // namespace

std::unique_ptr<Backend> makeGpuBackend(std::unique_ptr<Machine> machine, const GpuOptions& options) {
    return std::make_unique<GpuBackend>(std::move(machine), options);
}

}  // namespace espalier::gpu
