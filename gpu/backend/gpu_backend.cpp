#include "gpu/backend/gpu_backend.h"

#include "core/runtime/compiler.h"
#include "gpu/backend/gpu_executable.h"
#include "gpu/backend/method_chooser.h"

namespace espalier::gpu {
namespace {

class GpuBackend : public Backend {
public:
    GpuBackend(std::unique_ptr<Machine> machine, const GpuOptions& options)
        : store_(std::move(machine)), options_(options), chooser_(store_, options.limits) {}

    std::unique_ptr<Executable> compile(const Program& program, int64_t batch) override {
        Plan plan = espalier::compile(program, batch, CompileOptions::forGpu());
        chooser_.chooseFor(plan);
        return std::make_unique<GpuExecutable>(store_, chooser_, std::move(plan), batch, options_);
    }

    void offer(std::span<const OfferedField> fields) override { store_.offer(fields); }
    Methods methods() const override { return chooser_.names(); }
    void prefer(const Methods& methods) override { chooser_.prefer(methods); }
    void parallelFor(int64_t count, int64_t cost, const RangeWork& work) override {
        inRanges(count, cost, work);
    }
    bool queuesSteps() const override { return true; }
    void write(const std::string& name, const Array& value) override { store_.write(name, value); }
    Array read(const std::string& name) override { return store_.read(name); }
    Totals totals() override { return store_.totals(); }
    void setTotals(const Totals& totals) override { store_.setTotals(totals); }
    int64_t refusedSteps() override { return store_.refusedSteps(); }

private:
    DeviceStore store_;
    GpuOptions options_;
    MethodChooser chooser_;
};

}  // namespace

std::unique_ptr<Backend> makeGpuBackend(std::unique_ptr<Machine> machine, const GpuOptions& options) {
    return std::make_unique<GpuBackend>(std::move(machine), options);
}

}  // namespace espalier::gpu
