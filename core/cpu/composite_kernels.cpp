// The composites that the CPU has kernels of its own for.
#include <algorithm>

#include "core/cpu/kernels.h"

namespace espalier::cpu {
namespace {

/// Whole, its square root and division overlap with the rest, which halves its time.
HostKernel prepareAdamW(const op::Composite& op, const Request& request) {
    constexpr int64_t kBlock = 1024, kCostOfAnElement = 30;
    const int64_t count = elementCount(request.output());
    const ParallelFor parallelFor(request.threadPool, count * kCostOfAnElement, divideUp(count, kBlock));
    return {[=, routine = adamRoutine(), betas = op.betas](const KernelMemory& memory) {
        const auto in = [&](size_t index) { return memory.input<float>(index); };
        const AdamStep step{
            .gradient = in(0),
            .before = {in(1), in(2), in(3)},
            .after = {memory.output<float>(0), memory.output<float>(1), memory.output<float>(2)},
            .betas = betas,
            .stepSize = *in(4),
            .epsilon = *in(5),
            .shrink = *in(6)};
        parallelFor([&](int, int64_t begin, int64_t end) {
            routine(step, begin * kBlock, std::min(count, end * kBlock));
        });
    }};
}

struct CompositeKernel {
    CompositeKind kind;
    HostKernel (*prepare)(const op::Composite&, const Request&);
};

constexpr std::array kKernels{CompositeKernel{CompositeKind::AdamW, prepareAdamW}};

}  // namespace

std::vector<CompositeKind> keptComposites() {
    std::vector<CompositeKind> kinds(kKernels.size());
    std::ranges::transform(kKernels, kinds.begin(), &CompositeKernel::kind);
    return kinds;
}

HostKernel prepare(const op::Composite& op, const Request& request) {
    return std::ranges::find(kKernels, op.kind, &CompositeKernel::kind)->prepare(op, request);
}

}  // namespace espalier::cpu
