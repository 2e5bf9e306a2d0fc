// The CPU's version of each kind of kernel, and how they share work among threads.
#pragma once

#include <algorithm>

#include "core/cpu/simd/simd.h"
#include "core/cpu/team.h"
#include "core/runtime/host_backend.h"

namespace espalier::cpu {

/// Even shares of some work. They, and so the order of every sum, depend on the size of the team alone.
class Shares {
public:
    Shares() = default;
    /// `units` of work cost about `additions` in all. With no team there is one share.
    Shares(Team* team, int64_t additions, int64_t units, int64_t mostParts = INT64_MAX)
        : team_(team), units_(units) {
        // Below this, moving data to another thread's cache costs more than it saves.
        constexpr int64_t kWorthAThread = 150'000;
        const int64_t most = std::min({team != nullptr ? team->size() : int64_t{1}, units, mostParts});
        parts_ = static_cast<int>(std::max<int64_t>(1, std::min(additions / kWorthAThread, most)));
    }

    int parts() const { return parts_; }

    /// Calls `work(part, begin, end)` on each.
    template <class Work>
    void operator()(const Work& work) const {
        if (parts_ == 1) return work(0, int64_t{0}, units_);
        team_->run(parts_,
                   [&](int part) { work(part, units_ * part / parts_, units_ * (part + 1) / parts_); });
    }

private:
    Team* team_ = nullptr;
    int64_t units_ = 0;
    int parts_ = 1;
};

struct Request {
    const Kernel& kernel;
    const Plan& plan;
    /// Null within a pipeline, whose threads are busy with other samples.
    Team* team;

    const Shape& input(size_t place) const { return kernel.inputs[place].shape; }
    const Shape& output() const { return kernel.outputs[0].shape; }
    /// Roughly what the kernel costs.
    int64_t additions() const;
    Shares share(int64_t units, int64_t mostParts = INT64_MAX) const {
        return {team, additions(), units, mostParts};
    }
};

/// Sums that threads have kept apart, of which the first is the output itself.
class PartialSums {
public:
    PartialSums(const Request& request, int parts, int64_t elements)
        : parts_(parts), shares_(request.team, 16 * elements * (parts - 1), elements) {}

    /// Adds the others in order. That of part i starts at `sums + i * stride`.
    void addUp(float* out, const float* sums, int64_t stride) const;

private:
    int parts_;
    Shares shares_;
    MapRoutine add_ = mapRoutine(Function::Add);
};

HostKernel prepare(const Request& request);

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
HostKernel prepare(const Pipeline& pipeline, const Request& request);

}  // namespace espalier::cpu
