// Shares a sparse layer among threads: by rows forward, and backward by columns, so that no two add to one
// place.
#include "core/cpu/kernels.h"
#include "core/cpu/simd.h"

namespace espalier::cpu {
namespace {

SparseBlock wholeOf(const Shape& lists, const Shape& table) {
    return {nullptr, nullptr, lists[1], table[0], table[1], {0, lists[0]}, {0, table[1]}};
}

SparseBlock bound(SparseBlock block, const KernelMemory& memory, size_t factors) {
    block.indices = memory.input<int32_t>(0);
    if (memory.inputs.size() > factors) block.factors = memory.input<float>(factors);
    return block;
}

}  // namespace

HostKernel prepare(const op::SparseAffine& op, const Request& request) {
    const SparseBlock whole = wholeOf(request.input(0), request.input(1));
    const int parts = request.partsFor(elementCount(request.input(0)) * whole.units, whole.rows[1]);
    return {[=, routine = sparseRoutines().affine](const KernelMemory& memory) {
        inParallel(parts, whole.rows[1], [&](int, int64_t begin, int64_t end) {
            SparseBlock block = bound(whole, memory, 3);
            block.rows = {begin, end};
            routine(block, memory.input<float>(1), memory.input<float>(2), op.activation,
                    memory.output<float>());
        });
    }};
}

HostKernel prepare(const op::ScatterAdd&, const Request& request) {
    const SparseBlock whole = wholeOf(request.input(0), request.output());
    const int64_t strips = divideUp(whole.units, kMostLanes);
    const int parts =
        request.partsFor((elementCount(request.input(0)) + whole.features) * whole.units, strips);
    return {[=, routine = sparseRoutines().scatter](const KernelMemory& memory) {
                inParallel(parts, strips, [&](int part, int64_t begin, int64_t end) {
                    SparseBlock block = bound(whole, memory, 2);
                    block.columns = {begin * kMostLanes, std::min(end * kMostLanes, whole.units)};
                    // Summed apart and densely: strips of one table would share cache sets, and lines that
                    // are prefetched.
                    const int64_t width = block.columns[1] - block.columns[0];
                    float* own = reinterpret_cast<float*>(memory.workspace) +
                                 (begin * whole.features + part) * kMostLanes;
                    std::fill_n(own, whole.features * width, 0.F);
                    routine(block, memory.input<float>(1), own);
                    for (int64_t feature = 0; feature < whole.features; ++feature) {
                        std::copy_n(own + feature * width, width,
                                    memory.output<float>() + feature * whole.units + block.columns[0]);
                    }
                });
            },
            (strips * whole.features + parts) * kMostLanes * sizeof(float)};
}

}  // namespace espalier::cpu
