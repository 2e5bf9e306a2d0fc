#include "core/cpu/cpu_backend.h"

#include <omp.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "core/cpu/kernels.h"

namespace espalier {
namespace {

/// Treats denormal numbers as zero on this thread. An optimiser's memory decays into them, and
/// they cost a hundred cycles each on many x86 processors.
class FlushDenormals {
public:
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
#if defined(__x86_64__)
    FlushDenormals() : before_(_mm_getcsr()) { forGood(); }
    ~FlushDenormals() { _mm_setcsr(before_); }
    static void forGood() { _mm_setcsr(_mm_getcsr() | 0x8040U); }

private:
    unsigned before_;
#else
    FlushDenormals() {}
    static void forGood() {}
#endif
};

class CpuBackend : public HostBackend<float> {
public:
    CpuBackend(int threads, const CompileOptions& options) : HostBackend(options), threads_(threads) {
#pragma omp parallel num_threads(threads_)
        if (omp_get_thread_num() != 0) FlushDenormals::forGood();
    }

private:
    HostKernel prepare(const Kernel& kernel, const Plan& plan) override {
        omp_set_num_threads(threads_);  // oneDNN shares out its work when a primitive is made.
        const cpu::Request request{kernel, plan, threads_};
        return std::visit([&](const auto& op) { return cpu::prepare(op, request); }, kernel.op);
    }

    void execute(std::span<const Task> tasks) override {
        omp_set_num_threads(threads_);
        const FlushDenormals flush;
        HostBackend::execute(tasks);
    }

    int threads_;
};

}  // namespace

int availableCores() { return omp_get_num_procs(); }

std::unique_ptr<Backend> makeCpuBackend(int threads, const CompileOptions& options) {
    return std::make_unique<CpuBackend>(threads, options);
}

}  // namespace espalier
