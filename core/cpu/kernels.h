// The CPU's version of each kind of kernel, and how they share work among threads.
#pragma once

#include <algorithm>

#include "core/runtime/host_backend.h"

namespace espalier::cpu {

struct Request {
    const Kernel& kernel;
    const Plan& plan;
    int threads;

    const Shape& input(size_t place) const { return kernel.inputs[place].shape; }
    const Shape& output() const { return kernel.outputs[0].shape; }

    /// Into how many parts to cut `units` of work that cost about `additions` in all.
    int partsFor(int64_t additions, int64_t units) const {
        // Below this, waking a thread and moving data to its cache costs more than it saves.
        constexpr int64_t kWorthAThread = 150'000;
        return static_cast<int>(
            std::clamp<int64_t>(additions / kWorthAThread, 1, std::min<int64_t>(threads, units)));
    }
};

HostKernel prepare(const Loop& loop, const Request& request);
HostKernel prepare(const Move& move, const Request& request);
HostKernel prepare(const op::Matmul& op, const Request& request);
HostKernel prepare(const op::Conv& op, const Request& request);
HostKernel prepare(const op::MaxPool& op, const Request& request);
HostKernel prepare(const op::MaxPoolGradient& op, const Request& request);
HostKernel prepare(const op::SparseAffine& op, const Request& request);
HostKernel prepare(const op::ScatterAdd& op, const Request& request);
HostKernel prepare(const op::OneHot& op, const Request& request);
HostKernel prepare(const op::Random& op, const Request& request);

/// Calls `work(part, begin, end)` on even shares of `count`. The shares, and so the order of every
/// sum, depend on `parts` alone.
template <class Work>
void inParallel(int parts, int64_t count, const Work& work) {
    if (parts == 1) {
        work(0, int64_t{0}, count);
        return;
    }
#pragma omp parallel for schedule(static)
    for (int part = 0; part < parts; ++part) work(part, count * part / parts, count * (part + 1) / parts);
}

}  // namespace espalier::cpu
