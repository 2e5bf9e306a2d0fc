// Layer norm and GELU, and their gradients.
#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/composites.h"

namespace espalier::cpu {

HostKernel prepareLayerNorm(const op::Composite& op, const Request& request) {
    const int64_t columns = elementCount(request.input(1)), stride = roundUp(columns, kMostLanes);
    const ParallelFor parallelFor = request.parallelFor(elementCount(request.input(0)) / columns);
    const RowWiseRoutines routines = rowWiseRoutines();
    const auto rowsOf = [columns, epsilon = static_cast<float>(op.epsilon)](const KernelMemory& memory,
                                                                            int64_t begin, int64_t end) {
        return NormRows{memory.input<float>(0) + begin * columns, memory.input<float>(1), end - begin,
                        columns, epsilon};
    };
    if (op.kind == CompositeKind::LayerNorm) {
        return {[=](const KernelMemory& memory) {
            parallelFor([&](int, int64_t begin, int64_t end) {
                routines.layerNorm(rowsOf(memory, begin, end), memory.input<float>(2),
                                   memory.output<float>() + begin * columns);
            });
        }};
    }
    const PartialSums sums(request, parallelFor.parts(), columns);
    const auto run = [=](const KernelMemory& memory) {
        auto* const workspace = reinterpret_cast<float*>(memory.workspace);
        parallelFor([&](int part, int64_t begin, int64_t end) {
            const auto sumsFor = [&](int output) {
                float* const own =
                    part == 0 ? memory.output<float>(output) : workspace + (2 * part + output - 1) * stride;
                if (!memory.addsTo(output)) std::fill_n(own, columns, 0.F);
                return own;
            };
            routines.layerNormGradient(rowsOf(memory, begin, end), memory.input<float>(3) + begin * columns,
                                       memory.output<float>() + begin * columns, sumsFor(1), sumsFor(2));
        });
        for (const int output : {1, 2})
            sums.addUp(memory.output<float>(output), workspace + (output - 1) * stride, 2 * stride);
    };
    return {run, 2 * stride * parallelFor.parts() * sizeof(float)};
}

HostKernel prepareGelu(const op::Composite& op, const Request& request) {
    const int64_t count = elementCount(request.output());
    const ParallelFor parallelFor = request.parallelFor(divideUp(count, kMostLanes));
    return {[=, isForward = op.kind == CompositeKind::Gelu,
             routines = rowWiseRoutines()](const KernelMemory& memory) {
        parallelFor([&](int, int64_t begin, int64_t end) {
            const int64_t first = begin * kMostLanes, length = std::min(count, end * kMostLanes) - first;
            const float* const x = memory.input<float>(0) + first;
            float* const out = memory.output<float>() + first;
            if (isForward) return routines.gelu(x, out, length);
            routines.geluGradient(x, memory.input<float>(1) + first, out, length);
        });
    }};
}

}  // namespace espalier::cpu
