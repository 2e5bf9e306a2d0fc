// 8-bit arithmetic in a graph. A real value is step × (level − zero), with levels from -128 to 127. Levels
// and their sums are held as whole numbers in real tensors, and each operation here is exact in doubles.
#pragma once

#include "core/graph/composites.h"

namespace espalier {

// The operands of these three are the value, the step or factor, and the zero, which is a scalar.

/// The nearest level. `step` is a scalar.
Tensor quantise(Tensor x, Tensor step, Tensor zero);
Tensor dequantise(Tensor levels, Tensor steps, Tensor zero);
/// The level nearest to sums × factors + zero. Each factor must be that of a FixedPoint.
Tensor rescale(Tensor sums, Tensor factors, Tensor zero);

/// One value in two ways: from dequantised operands, as ONNX states it, and in integers, as it is computed.
Tensor inIntegers(Tensor stated, Tensor computed);

/// A positive factor, as multiplier / 2^shift. With 21 bits, its product with any 32-bit sum fits in a
/// double.
struct FixedPoint {
    explicit FixedPoint(double factor);

    double value() const;

    int32_t multiplier = 0;
    int shift = 0;
};

/// Zeros around height and width, after which `window` needs no padding.
Tensor withPaddingDone(Tensor image, Window& window);

// For training: they round as int8 will, and let the gradient through unchanged.

/// With a step for each index of the first axis.
Tensor asInt8Weights(Tensor weights);
/// Within the range of this batch.
Tensor asInt8Values(Tensor x);

}  // namespace espalier
