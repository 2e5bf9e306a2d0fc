// Builds composite operations, each beside its expansion into primitives.
#pragma once

#include "core/graph/ops.h"

namespace espalier {

/// Acts on the last axis. `weight` is [outputs, inputs]; `bias` may be none.
Tensor linear(Tensor x, Tensor weight, Tensor bias);
/// `bias` may be none.
Tensor convolution(Tensor image, Tensor weight, Tensor bias, const Window& window);

/// Reduced axes stay, with length 1.
Tensor mean(Tensor x, const Axes& axes);
Tensor softmax(Tensor logits, int axis);
Tensor logSoftmax(Tensor logits, int axis);
/// The loss of each row of `logits`, given a share for each class: [N, 1].
Tensor crossEntropy(Tensor logits, Tensor shares);

/// Statistics of each channel (axis 1) over all other axes, shaped to broadcast over the tensor.
struct ChannelMoments {
    Axes axes;
    Tensor count;
    Tensor mean;
    Tensor variance;
};
ChannelMoments channelMoments(Tensor x);

/// Normalises by the batch's own statistics.
Tensor batchNorm(Tensor x, Tensor scale, Tensor shift, double epsilon);
Tensor frozenBatchNorm(Tensor x, Tensor scale, Tensor shift, Tensor mean, Tensor variance, double epsilon);

/// The gradient of a batchNorm `y` for one operand, in two passes where its expansion would take three.
Tensor batchNormGradient(Tensor y, Tensor gradient, size_t operand);

}  // namespace espalier
