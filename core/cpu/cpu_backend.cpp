#include "core/cpu/cpu_backend.h"

#include <exception>
#include <utility>

#include "core/cpu/kernels.h"
#include "core/cpu/planning/passes.h"

namespace espalier {
namespace {

class CpuBackend : public HostBackend<float> {
public:
    CpuBackend(int threads, const CompileOptions& options)
        : HostBackend(options), team_(threads), failures_(threads) {}

    void shareOut(int64_t count, int64_t additions, const RangeWork& work) override {
        const cpu::FlushDenormals flush;  // As on the other threads, since any of them may do a part.
        cpu::Shares(&team_, additions, count)([&](int part, int64_t begin, int64_t end) {
            try {
                work(begin, end);
            } catch (...) {
                failures_[part] = std::current_exception();
            }
        });
        std::exception_ptr last;
        for (std::exception_ptr& failure : failures_) {
            if (failure) last = std::exchange(failure, nullptr);
        }
        if (last) std::rethrow_exception(last);
    }

private:
    Plan plan(const Program& program, int64_t batch, const CompileOptions& options) const override {
        return planForCpu(program, batch, team_.size(), options);
    }

    HostKernel prepare(const Kernel& kernel, const Plan& plan) override {
        return cpu::prepare({kernel, plan, &team_});
    }

    void execute(std::span<const Task> tasks) override {
        const cpu::FlushDenormals flush;
        HostBackend::execute(tasks);
    }

    cpu::Team team_;
    std::vector<std::exception_ptr> failures_;
};

}  // namespace

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options) {
    return std::make_unique<CpuBackend>(threads, options);
}

Plan planForCpu(const Program& program, int64_t batch, int threads, const CompileOptions& options) {
    if (!options.fuse) return compile(program, batch, options);
    Plan plan = schedule(cpu::chooseMethods(simplify(chooseLayouts(bind(program, batch)))), true);
    cpu::gatherPipelines(plan, batch, threads);
    assignMemory(plan, options.reuseBuffers);
    return plan;
}

}  // namespace espalier
