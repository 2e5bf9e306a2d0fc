// The steps of optimisers.
#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/composites.h"

namespace espalier::cpu {

/// Whole, its square root and division overlap with the rest, which halves its time.
HostKernel prepareAdamW(const op::Composite& op, const Request& request) {
    constexpr int64_t kBlock = 1024;
    const int64_t count = elementCount(request.output());
    const ParallelFor parallelFor = request.parallelFor(divideUp(count, kBlock));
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

HostKernel prepareRowAdamax(const op::Composite& op, const Request& request) {
    constexpr size_t kListOperand = 7;
    constexpr int64_t kRowsAhead = 8, kLineFloats = 16;
    const int64_t rows = request.output()[0], units = request.output()[1];
    const bool isListed = request.kernel.inputs.size() > kListOperand;
    const int64_t parts = request.parallelFor(request.input(0)[0]).parts();
    const ParallelFor parallelFor = request.parallelFor(parts);
    return {[=, routine = rowWiseRoutines().rowAdamax,
             kept = static_cast<float>(op.betas[1])](const KernelMemory& memory) {
        const auto in = [&](size_t index) { return memory.input<float>(index); };
        auto *const table = memory.output<float>(0), *const squares = memory.output<float>(1);
        if (table != in(1)) std::copy_n(in(1), rows * units, table);
        if (squares != in(2)) std::copy_n(in(2), rows, squares);
        const RowStep step{
            .kept = kept, .stepSize = *in(3), .epsilon = *in(4), .l1 = *in(5), .l2 = *in(6), .units = units};
        const int32_t* const list = isListed ? memory.input<int32_t>(kListOperand) + 1 : nullptr;
        const int64_t count = isListed ? list[-1] : rows;
        parallelFor([&](int part, int64_t, int64_t) {
            for (int64_t index = count * part / parts, end = count * (part + 1) / parts; index < end;
                 ++index) {
                if (isListed && index + kRowsAhead < end) {
                    __builtin_prefetch(squares + list[index + kRowsAhead]);
                    for (int64_t unit = 0; unit < units; unit += kLineFloats)
                        __builtin_prefetch(table + list[index + kRowsAhead] * units + unit);
                }
                const int64_t row = isListed ? list[index] : index;
                routine(step, in(0) + index * units, table + row * units, squares[row]);
            }
        });
    }};
}

}  // namespace espalier::cpu
