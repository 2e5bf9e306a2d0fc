#include "core/cpu/cpu_backend.h"

#include <exception>
#include <utility>

#include "core/cpu/composites/catalogue.h"
#include "core/cpu/kernels.h"
#include "core/cpu/planning/passes.h"
#include "core/system/processor.h"

namespace espalier {
namespace {

class CpuBackend : public HostBackend<float> {
public:
    CpuBackend(int threads, const CompileOptions& options)
        : HostBackend(options),
          fuses_(options.fuse),
          threadPool_(threads, ThreadPool::Denormals::Flush),
          failures_(threads) {}

    void parallelFor(int64_t count, int64_t cost, const RangeWork& work) override {
        const FlushDenormals flush;  // As on the other threads, since any of them may do a part.
        cpu::ParallelFor(&threadPool_, cost, count)([&](int part, int64_t begin, int64_t end) {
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
    BackendPasses passesFor(int64_t batch) const override {
        return fuses_ ? cpuPasses(batch, threadPool_.size()) : BackendPasses();
    }

    HostKernel prepare(const Kernel& kernel, const Plan& plan) override {
        return cpu::prepare({kernel, plan, &threadPool_});
    }

    void execute(std::span<const Task> tasks) override {
        const FlushDenormals flush;
        HostBackend::execute(tasks);
    }

    bool fuses_;
    ThreadPool threadPool_;
    std::vector<std::exception_ptr> failures_;
};

}  // namespace

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options) {
    return std::make_unique<CpuBackend>(threads, options);
}

BackendPasses cpuPasses(int64_t batch, int threads) {
    const auto onGraph = [](const Program& program) {
        Program result = cpu::lookUpOneHots(program);
        for (const auto pass : {cpu::keepGradientsSparse, cpu::fuseEpilogues, cpu::chooseMethods,
                                cpu::avoidConcats, cpu::packWeights})
            result = pass(result);
        return result;
    };
    return {.kept = cpu::keptComposites(),
            .onGraph = onGraph,
            .onPlan = [=](Plan& plan) { cpu::gatherPipelines(plan, batch, threads); },
            .prepares = true};
}

}  // namespace espalier
