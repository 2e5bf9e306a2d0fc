// Chooses a convolution's method, and shares it among threads. Each adds up the weight side apart.
#include "core/cpu/convolution/method.h"
#include "core/cpu/kernels.h"

namespace espalier::cpu {

using op::ConvSide;

ConvMethod depthwiseMethod(ConvSide result, const Sliding& sliding) {
    const DepthwiseRoutine routine = depthwiseRoutine(result);
    return {sliding.samples, 0, [=](const ConvCall& call) {
                routine(sliding, {call.begin, call.end}, call.first, call.second, call.out, call.epilogue);
            }};
}

HostKernel prepare(const op::Conv& op, const Request& request) {
    const Sliding sliding = slidingOf(op.window, sideOf(request.kernel, ConvSide::Image),
                                      sideOf(request.kernel, ConvSide::Output));
    const bool depthwise =
        op.window.groups > 1 && op.window.groups == sliding.channels && sliding.filters == sliding.channels;
    const ConvMethod method = (op.winograd ? winogradMethod
                               : depthwise ? depthwiseMethod
                                           : directMethod)(op.result, sliding);
    const int64_t summed = op.result == ConvSide::Weight ? elementCount(request.output()) : 0;
    // A thread's own sum must be worth its zeroing and adding.
    const ParallelFor parallelFor = request.parallelFor(method.units, request.cost() / (16 * summed + 1));
    const int64_t sumOffset = roundUp(method.workspaceFloats, kMostLanes);
    const int64_t floats = sumOffset + (parallelFor.parts() > 1 ? roundUp(summed, kMostLanes) : 0);
    const PartialSums sums(request, parallelFor.parts(), summed);

    const auto run = [=](const KernelMemory& memory) {
        auto* const workspace = reinterpret_cast<float*>(memory.workspace);
        parallelFor([&](int part, int64_t begin, int64_t end) {
            float* const own = workspace + part * floats;
            float* const out = summed > 0 && part > 0 ? own + sumOffset : memory.output<float>();
            if (!memory.addsTo(0)) std::fill_n(out, summed, 0.F);
            method.run({memory.input<float>(0), memory.input<float>(1), out, own, begin, end,
                        epilogueOf(op.extras, memory), op.extras.isPacked});
        });
        sums.addUp(memory.output<float>(), workspace + sumOffset, floats);
    };
    return {run, parallelFor.parts() * floats * sizeof(float)};
}

}  // namespace espalier::cpu
