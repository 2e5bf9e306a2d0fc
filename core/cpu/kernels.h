// The CPU's version of each kind of kernel, and how they share work among threads.
#pragma once

#include <algorithm>

#include "core/base/thread_pool.h"
#include "core/cpu/simd/simd.h"
#include "core/runtime/host_backend.h"

namespace espalier::cpu {

/// Even shares of some work. They, and so the order of every sum, depend on the number of threads alone.
class ParallelFor {
public:
    ParallelFor() = default;
    /// `units` of work cost about `cost` in all. With no pool there is one share.
    ParallelFor(ThreadPool* threadPool, int64_t cost, int64_t units, int64_t mostParts = INT64_MAX)
        : threadPool_(threadPool), units_(units) {
        // Below this, moving data to another thread's cache costs more than it saves.
        constexpr int64_t kWorthAThread = 150'000;
        const int64_t most =
            std::min({threadPool != nullptr ? threadPool->size() : int64_t{1}, units, mostParts});
        parts_ = static_cast<int>(std::max<int64_t>(1, std::min(cost / kWorthAThread, most)));
    }

    int parts() const { return parts_; }

    /// Calls `work(part, begin, end)` on each.
    template <class Work>
    void operator()(const Work& work) const {
        if (parts_ == 1) return work(0, int64_t{0}, units_);
        threadPool_->run(parts_,
                         [&](int part) { work(part, units_ * part / parts_, units_ * (part + 1) / parts_); });
    }

private:
    ThreadPool* threadPool_ = nullptr;
    int64_t units_ = 0;
    int parts_ = 1;
};

struct Request {
    const Kernel& kernel;
    const Plan& plan;
    /// Null within a pipeline, whose threads are busy with other samples.
    ThreadPool* threadPool;

    const Shape& input(size_t index) const { return kernel.inputs[index].shape; }
    const Shape& output() const { return kernel.outputs[0].shape; }
    /// False for an output of a composite that nothing reads.
    bool wants(size_t index) const { return plan.buffers[kernel.outputs[index].buffer].elements > 0; }
    /// Roughly what the kernel costs.
    int64_t cost() const;
    ParallelFor parallelFor(int64_t units, int64_t mostParts = INT64_MAX) const {
        return {threadPool, cost(), units, mostParts};
    }
};

/// Sums that threads have kept apart, of which the first is the output itself.
class PartialSums {
public:
    PartialSums(const Request& request, int parts, int64_t elements)
        : parts_(parts), parallelFor_(request.threadPool, 16 * elements * (parts - 1), elements) {}

    /// Adds the others in order. That of part i starts at `sums + i * stride`.
    void addUp(float* out, const float* sums, int64_t stride) const;

private:
    int parts_;
    ParallelFor parallelFor_;
    MapRoutine add_ = mapRoutine(Function::Add);
};

Epilogue epilogueOf(const ProductExtras& extras, const KernelMemory& memory);

HostKernel prepare(const Request& request);

HostKernel prepare(const FusedKernel& fused, const Request& request);
HostKernel prepare(const StridedCopy& move, const Request& request);
HostKernel prepare(const op::Matmul& op, const Request& request);
HostKernel prepare(const op::Conv& op, const Request& request);
HostKernel prepare(const op::MaxPool& op, const Request& request);
HostKernel prepare(const op::MaxPoolGradient& op, const Request& request);
HostKernel prepare(const op::SparseAffine& op, const Request& request);
HostKernel prepare(const op::ScatterAdd& op, const Request& request);
HostKernel prepare(const op::OneHot& op, const Request& request);
HostKernel prepare(const op::Cast& op, const Request& request);
HostKernel prepare(const op::Random& op, const Request& request);
HostKernel prepare(const Pipeline& pipeline, const Request& request);
HostKernel prepare(const op::Composite& op, const Request& request);

}  // namespace espalier::cpu
