// Shares the images of a pooling among threads.
#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"

namespace espalier::cpu {
namespace {

/// Calls `body(pooling, memory, offset of an image, offset of its pooled form)` for each image.
template <class Body>
HostKernel overImages(const Window& window, const Shape& image, const Shape& pooled, const Request& request,
                      Body body) {
    const Sliding pooling = slidingOf(window, image, pooled);
    const int64_t count = image[0];
    const Size2d sizes{elementCount(image) / count, elementCount(pooled) / count};
    const ParallelFor parallelFor = request.parallelFor(count);
    return {[=](const KernelMemory& memory) {
        parallelFor([&](int, int64_t begin, int64_t end) {
            for (int64_t sample = begin; sample < end; ++sample) {
                body(pooling, memory, sample * sizes[0], sample * sizes[1]);
            }
        });
    }};
}

}  // namespace

HostKernel prepare(const op::MaxPool& op, const Request& request) {
    return overImages(op.window, request.input(0), request.output(), request,
                      [routine = poolRoutines().forward](const Sliding& pooling, const KernelMemory& memory,
                                                         int64_t image, int64_t pooled) {
                          routine(pooling, memory.input<float>(0) + image, memory.output<float>() + pooled);
                      });
}

HostKernel prepare(const op::MaxPoolGradient& op, const Request& request) {
    return overImages(op.window, request.input(0), request.input(1), request,
                      [routine = poolRoutines().backward](const Sliding& pooling, const KernelMemory& memory,
                                                          int64_t image, int64_t pooled) {
                          routine(pooling, memory.input<float>(0) + image, memory.input<float>(1) + pooled,
                                  memory.output<float>() + image);
                      });
}

}  // namespace espalier::cpu
