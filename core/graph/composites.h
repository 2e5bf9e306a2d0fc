// Builds composite operations, each beside its expansion into primitives.
#pragma once

#include <string_view>

#include "core/graph/ops.h"

namespace espalier {

struct CompositeDefinition {
    CompositeKind kind;
    std::string_view name;
    /// Its large operands and its outputs have one shape, so they may lie in any order of axes.
    bool isElementwise = false;
    /// Its kernel takes [N, steps, heads, depth], as a dense layer leaves that.
    bool takesHeadsLast = false;
    /// Its kernel may write an output over the state that it replaces.
    bool updatesInPlace = false;
    /// An output that nothing reads gets no memory, and its kernel must pass it over.
    bool omitsUnread = false;

    // With neither of these, the expansion is differentiated.
    /// Of its first output `y`, for one operand.
    Tensor (*gradient)(Tensor y, Tensor gradient, size_t operand) = nullptr;
    /// The composite that reads its operands, its further outputs and its first output's gradient. It gives
    /// the gradients of the first `differentiable` operands. The expansion must be built on standIns().
    std::optional<CompositeKind> gradientKind;
    size_t differentiable = 0;
};

const CompositeDefinition& definitionOf(CompositeKind kind);

/// Makes one node of `expansions`, which compute its outputs from `inputs`, and returns those outputs. Inputs
/// that are none are left out.
std::vector<Tensor> composite(op::Composite op, const std::vector<Tensor>& inputs,
                              const std::vector<Tensor>& expansions);

/// A node of its own for each operand, at which differentiating an expansion can stop. Binding removes them.
std::vector<Tensor> standIns(const std::vector<Tensor>& operands);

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

/// Over the last axes, which `scale` and `shift` have the shape of.
Tensor layerNorm(Tensor x, Tensor scale, Tensor shift, double epsilon);

Tensor gelu(Tensor x);

/// Scaled dot-product attention on [N, heads, steps, depth]. `keyMask` may be none, or [N, 1, 1, keys] with 0
/// for a key that no query sees.
Tensor attention(Tensor queries, Tensor keys, Tensor values, Tensor keyMask, bool isCausal);

/// Laid out as in PyTorch, with the gates stacked along the first axis.
struct RecurrentWeights {
    Tensor input, hidden, inputBias, hiddenBias;
};
/// An LSTM or a GRU over [N, steps, features], from a state of zeros. Its second output is room in which
/// a kernel leaves notes for the kernel of its gradient.
Tensor recurrence(CompositeKind cell, Tensor sequence, const RecurrentWeights& weights, bool givesEveryStep);
/// How many notes that is for each step of a sample.
constexpr int64_t recurrenceNotes(int64_t features, int64_t units) {
    // An odd number of cache lines keeps the rows out of each other's cache sets.
    return roundUp(features + 6 * units, 32) + 16;
}

struct AdamState {
    Tensor parameter, mean, square;
};
/// The scalars of one step. The first two have the bias corrections in them.
struct AdamFactors {
    Tensor stepSize, epsilon, shrink;
};
/// The composite reads the gradient, the state and the factors, in that order, and gives the new state.
AdamState adamW(Tensor gradient, const AdamState& state, const AdamFactors& factors,
                std::array<double, 2> betas);

struct RowState {
    /// [rows, units], and a mean square for each row.
    Tensor table, squares;
};
/// Scalars. The penalties are added to the gradient: `l1` times a weight's sign, and `l2` times the weight.
struct RowFactors {
    Tensor stepSize, epsilon, l1, l2;
};
/// Adamax by rows, with no momentum. It leaves alone each row whose gradient is zero. The composite reads the
/// gradient, the state and the factors, in that order, and gives the new state.
RowState rowAdamax(Tensor gradient, const RowState& state, const RowFactors& factors, double kept);

}  // namespace espalier
