// Kernels that make values from indices: one-hot rows and random numbers.
#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"
#include "core/graph/random.h"

namespace espalier::cpu {

HostKernel prepare(const op::OneHot&, const Request& request) {
    const int64_t width = request.output().back();
    const int64_t rows = elementCount(request.input(0));
    const Shares shares = request.share(rows);
    return {[=](const KernelMemory& memory) {
        shares([&](int, int64_t begin, int64_t end) {
            auto* out = memory.output<float>();
            std::fill(out + begin * width, out + end * width, 0.F);
            for (int64_t row = begin; row < end; ++row) {
                const int32_t index = memory.input<int32_t>(0)[row];
                if (index >= 0 && index < width) out[row * width + index] = 1;
            }
        });
    }};
}

HostKernel prepare(const op::Random& op, const Request& request) {
    const int64_t samples = request.output()[0];
    const int64_t width = elementCount(request.output()) / samples;
    const Shares shares = request.share(samples);
    return {[=, routine = randomRoutine()](const KernelMemory& memory) {
        shares([&](int, int64_t begin, int64_t end) {
            for (int64_t sample = begin; sample < end; ++sample) {
                const uint64_t key =
                    sampleKey(memory.input<int32_t>(0), op.stream, memory.firstSample + sample);
                routine(memory.output<float>() + sample * width, key, width);
            }
        });
    }};
}

}  // namespace espalier::cpu
