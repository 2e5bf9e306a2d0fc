// Kernels that make values from indices: one-hot rows, casts and random numbers.
#include "core/base/random.h"
#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"

namespace espalier::cpu {

HostKernel prepare(const op::OneHot&, const Request& request) {
    const int64_t width = request.output().back();
    const int64_t rows = elementCount(request.input(0));
    const ParallelFor parallelFor = request.parallelFor(rows);
    return {[=](const KernelMemory& memory) {
        parallelFor([&](int, int64_t begin, int64_t end) {
            auto* out = memory.output<float>();
            std::fill(out + begin * width, out + end * width, 0.F);
            for (int64_t row = begin; row < end; ++row) {
                const int32_t index = memory.input<int32_t>(0)[row];
                if (index >= 0 && index < width) out[row * width + index] = 1;
            }
        });
    }};
}

HostKernel prepare(const op::Cast&, const Request& request) {
    return {[count = elementCount(request.output())](const KernelMemory& memory) {
        std::copy_n(memory.input<int32_t>(0), count, memory.output<float>());
    }};
}

HostKernel prepare(const op::Random& op, const Request& request) {
    const int64_t samples = request.output()[0];
    const int64_t width = elementCount(request.output()) / samples;
    const ParallelFor parallelFor = request.parallelFor(samples);
    return {[=, routine = randomRoutine()](const KernelMemory& memory) {
        parallelFor([&](int, int64_t begin, int64_t end) {
            for (int64_t sample = begin; sample < end; ++sample) {
                const uint64_t key =
                    sampleKey(memory.input<int32_t>(0), op.stream, memory.firstSample + sample);
                routine(memory.output<float>() + sample * width, key, width);
            }
        });
    }};
}

}  // namespace espalier::cpu
