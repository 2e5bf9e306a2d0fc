#include "core/graph/integers.h"

#include <algorithm>
#include <cmath>

namespace espalier {
namespace {

Tensor nearestWhole(Tensor x) { return map(Function::Floor, {x + 0.5}); }

Tensor levelNear(Tensor x, Tensor zero) { return clamp(nearestWhole(x) + zero, INT8_MIN, INT8_MAX); }

Tensor inStepsOf(Tensor x, Tensor step) {
    const Tensor safe = map(Function::Max, {step, scalar(x, 1e-20)});
    return x + detach(nearestWhole(x / safe) * safe - x);
}

}  // namespace

Tensor quantise(Tensor x, Tensor step, Tensor zero) {
    return composite({.kind = CompositeKind::Quantise}, {x, step, zero}, {levelNear(x * (1 / step), zero)})
        .front();
}

Tensor dequantise(Tensor levels, Tensor steps, Tensor zero) {
    return composite({.kind = CompositeKind::Dequantise}, {levels, steps, zero}, {(levels - zero) * steps})
        .front();
}

Tensor rescale(Tensor sums, Tensor factors, Tensor zero) {
    return composite({.kind = CompositeKind::Rescale}, {sums, factors, zero},
                     {levelNear(sums * factors, zero)})
        .front();
}

Tensor inIntegers(Tensor stated, Tensor computed) {
    return composite({.kind = CompositeKind::InIntegers}, {stated}, {computed}).front();
}

FixedPoint::FixedPoint(double factor) {
    constexpr int kBits = 21;
    // Beyond these, every sum gives zero, or an end of the range.
    const double fraction = std::frexp(std::clamp(factor, 0x1p-32, 0x1p9), &shift);
    multiplier = static_cast<int32_t>(std::ldexp(fraction, kBits));
    shift = kBits - shift;
}

double FixedPoint::value() const { return std::ldexp(multiplier, -shift); }

Tensor withPaddingDone(Tensor image, Window& window) {
    for (const int axis : {0, 1}) {
        const int64_t before = std::exchange(window.padBefore[axis], 0),
                      after = std::exchange(window.padAfter[axis], 0);
        if (before + after > 0)
            image = pad(image, 2 + axis, before, before + image.shape()[2 + axis] + after);
    }
    return image;
}

Tensor asInt8Weights(Tensor weights) {
    Axes axes = allAxes(weights.rank());
    std::erase(axes, 0);
    return inStepsOf(weights, reduce(Reduction::Max, abs(weights), axes) * (1.0 / INT8_MAX));
}

Tensor asInt8Values(Tensor x) {
    const auto reachOf = [](Tensor values) {
        return map(Function::Relu, {reduce(Reduction::Max, values, allAxes(values.rank()))});
    };
    return inStepsOf(x, (reachOf(x) + reachOf(-x)) * (1.0 / UINT8_MAX));
}

}  // namespace espalier
