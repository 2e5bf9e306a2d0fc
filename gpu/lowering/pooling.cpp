#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

void lower(const op::MaxPool& op, Lowering& to) {
    const PoolWinners body{to.input(0).data(), to.output().data(),        nullptr,
                           op.window,          planeOf(to.inputShape(0)), planeOf(to.outputShape())};
    to.commands.push_back(
        {Launch{body, std::ssize(to.output())}, regions(to.input(0)), regions(to.output())});
}

void lower(const op::MaxPoolGradient& op, Lowering& to) {
    const Plane image = planeOf(to.inputShape(0));
    const Plane pooled = planeOf(to.inputShape(1));
    const std::span gradient = to.input(1);
    const std::span taps = to.scratch<int32_t>(std::ssize(gradient));
    const PoolWinners winners{to.input(0).data(), nullptr, taps.data(), op.window, image, pooled};
    to.commands.push_back({Launch{winners, std::ssize(taps)}, regions(to.input(0)), regions(taps)});
    const PoolGradient spread{taps.data(), gradient.data(), to.output().data(), op.window, image, pooled};
    to.commands.push_back(
        {Launch{spread, std::ssize(to.output())}, regions(taps, gradient), regions(to.output())});
}

}  // namespace espalier::gpu
