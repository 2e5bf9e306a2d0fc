// The operations that a graph is made of. Shape rules are in ops.cpp, gradient rules in gradient.cpp.
#pragma once

#include <array>
#include <limits>
#include <string>
#include <variant>

#include "core/graph/shape.h"

namespace espalier {

/// The element-wise functions. Each has a row in functions.cpp.
enum class Function {
    Copy,
    Detach,
    Negate,
    Exp,
    Expm1,
    Log,
    Sqrt,
    Relu,
    Sigmoid,
    Tanh,
    Abs,
    Softplus,
    Erf,
    Sin,
    Cos,
    Sinh,
    Cosh,
    Asinh,
    Acosh,
    Floor,
    IsFinite,
    Add,
    Subtract,
    Multiply,
    Divide,
    Pow,
    Min,
    Max,
    Less,
    Equal,
    Gate,
    Clamp,
    Select,
    MultiplyAdd,
};
constexpr int kFunctionCount = static_cast<int>(Function::MultiplyAdd) + 1;

enum class Reduction { Sum, Max };

/// Well-known groups of primitives. Each has a builder and a row in composites.cpp.
enum class CompositeKind {
    Linear,
    Convolution,
    BatchNorm,
    FrozenBatchNorm,
    LayerNorm,
    Mean,
    Softmax,
    CrossEntropy,
    Attention,
    Lstm,
    Gru,
    Gelu,
    AdamW,
    RowAdamax,
    // Those of integers.h.
    Quantise,
    Dequantise,
    Rescale,
    InIntegers,
    // The gradients of those above, for all their operands at once.
    LayerNormGradient,
    AttentionGradient,
    LstmGradient,
    GruGradient,
    GeluGradient,
    // A backend's own passes make these, so they have no expansion.
    IndexLists,
    TouchedRows
};
constexpr int kCompositeCount = static_cast<int>(CompositeKind::TouchedRows) + 1;

/// How a convolution or a pooling slides over height and width.
struct Window {
    Size2d size{1, 1};
    Size2d stride{1, 1};
    Size2d dilation{1, 1};
    Size2d padBefore{0, 0};
    Size2d padAfter{0, 0};
    int64_t groups = 1;
    /// Set by the compiler: images are [N, H, W, C] and weights [H, W, in, out].
    bool channelsLast = false;

    int64_t span(int axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
    bool operator==(const Window&) const = default;
};

/// What a backend's own passes may ask of a product or a convolution.
struct ProductExtras {
    // It adds these to each result while that is in a register. They follow its two operands, in this order.
    bool addsBias = false, addsTensor = false;
    /// It then clamps the result. A NaN stays one.
    float least = -std::numeric_limits<float>::infinity(), most = std::numeric_limits<float>::infinity();
    /// The weights lie as the backend's kernel reads them.
    bool isPacked = false;

    bool clamps() const { return least != ProductExtras().least || most != ProductExtras().most; }
    bool operator==(const ProductExtras&) const = default;
};

namespace op {

/// Filled before each step.
struct Input {
    std::string name;
    bool operator==(const Input&) const = default;
};

/// Lives from step to step: a parameter, a running statistic or an optimiser's memory.
struct State {
    std::string name;
    bool operator==(const State&) const = default;
};

/// A single value fills the whole shape.
struct Constant {
    std::vector<double> values;
    bool operator==(const Constant&) const = default;
};

struct BatchSize {
    bool operator==(const BatchSize&) const = default;
};

struct Map {
    Function function;
    bool operator==(const Map&) const = default;
};

struct Broadcast {
    bool operator==(const Broadcast&) const = default;
};

/// Reduced axes stay, with length 1.
struct Reduce {
    Reduction reduction;
    Axes axes;
    bool operator==(const Reduce&) const = default;
};

struct Reshape {
    bool operator==(const Reshape&) const = default;
};

struct Permute {
    Axes order;
    bool operator==(const Permute&) const = default;
};

struct Slice {
    int axis;
    int64_t start;
    int64_t step;
    /// Set by the compiler: nothing is copied, and its readers take strides.
    bool isView = false;
    bool operator==(const Slice&) const = default;
};

/// The reverse of a slice: puts its input at `start`, `start + step`, ... among zeros.
struct Pad {
    int axis;
    int64_t start;
    int64_t step;
    bool operator==(const Pad&) const = default;
};

struct Concat {
    int axis;
    bool operator==(const Concat&) const = default;
};

/// Over the last two axes. Any axes before those are equal on both sides.
struct Matmul {
    bool transposeLeft = false;
    bool transposeRight = false;
    ProductExtras extras;
    bool operator==(const Matmul&) const = default;
};

/// The three sides of one convolution. Each reads the other two, in this order.
enum class ConvSide { Image, Weight, Output };

/// Computes one side from the other two: the convolution itself, or one of its two gradients.
struct Conv {
    ConvSide result;
    Window window;
    /// Set by the CPU's compiler: the weight side is [6, 6, in, out], at the points of Winograd's method.
    bool winograd = false;
    ProductExtras extras;
    bool operator==(const Conv&) const = default;
};

struct MaxPool {
    Window window;
    bool operator==(const MaxPool&) const = default;
};

/// Reads the image and the output's gradient. The first largest cell of a window takes it all.
struct MaxPoolGradient {
    Window window;
    bool operator==(const MaxPoolGradient&) const = default;
};

/// For each row of indices, the bias plus those rows of a table, then an activation. It reads indices,
/// table, bias and perhaps a factor for each index. An index outside the table adds nothing.
struct SparseAffine {
    /// Those whose slope follows from their result, so that nothing else need be stored.
    enum class Activation { None, Relu, Crelu, Screlu };
    Activation activation = Activation::None;
    bool operator==(const SparseAffine&) const = default;
};

/// Adds each row of a gradient into the rows of a table that its indices name. It reads indices,
/// the gradient and perhaps a factor for each index.
struct ScatterAdd {
    bool operator==(const ScatterAdd&) const = default;
};

/// Whole numbers as floats.
struct Cast {
    bool operator==(const Cast&) const = default;
};

/// An index outside the last axis gives a row of zeros.
struct OneHot {
    bool operator==(const OneHot&) const = default;
};

/// Uniform in [0, 1), from a RandomCounter. The first axis counts samples.
struct Random {
    uint64_t stream;
    bool operator==(const Random&) const = default;
};

/// A backend or an exporter either keeps it whole or follows Node::expansion. The node is its first output.
struct Composite {
    CompositeKind kind;
    Axes axes;
    double epsilon = 0;
    Window window;
    /// Of attention: a step does not see later ones.
    bool isCausal = false;
    /// Of a recurrence: it gives the output of every step, and not just of the last.
    bool givesEveryStep = false;
    /// Of an optimiser: how much of the mean and of the mean square is kept.
    std::array<double, 2> betas{};
    /// Those of its other outputs, which op::Output nodes stand for.
    std::vector<Shape> furtherShapes;
    bool operator==(const Composite&) const = default;
};

/// One of a composite's outputs, from 1.
struct Output {
    size_t index;
    bool operator==(const Output&) const = default;
};

}  // namespace op

using Op = std::variant<op::Input, op::State, op::Constant, op::BatchSize, op::Map, op::Broadcast, op::Reduce,
                        op::Reshape, op::Permute, op::Slice, op::Pad, op::Concat, op::Matmul, op::Conv,
                        op::MaxPool, op::MaxPoolGradient, op::SparseAffine, op::ScatterAdd, op::OneHot,
                        op::Cast, op::Random, op::Composite, op::Output>;

}  // namespace espalier
