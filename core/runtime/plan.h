// A compiled program: kernels in the order that they run, and where each tensor lies.
#pragma once

#include <map>
#include <optional>

#include "core/graph/graph.h"
#include "core/graph/precision.h"

namespace espalier {

/// One pass over `shape` that evaluates element-wise functions and stores or reduces their values.
/// Operands broadcast over `shape`. An output may lie on top of an input of the full shape, so an
/// element's inputs must be read before its results are stored.
struct FusedKernel {
    /// Values are numbered: the kernel's inputs, then `immediates`, then each instruction's result.
    struct Instruction {
        Function function;
        std::array<int, 3> operands;
    };
    /// Always the value of an instruction, never an input itself.
    struct Result {
        int value;
        std::optional<Reduction> reduction;
    };

    Shape shape;
    std::vector<double> immediates;
    std::vector<Instruction> code;
    /// One for each of the kernel's outputs.
    std::vector<Result> results;
};

/// Strided copies into one output: permute, slice, pad and concat are all this.
struct StridedCopy {
    struct Piece {
        Shape shape;
        int64_t sourceOffset = 0;
        Strides sourceStrides;
        int64_t targetOffset = 0;
        Strides targetStrides;
    };

    /// One for each of the kernel's inputs.
    std::vector<Piece> pieces;
    bool zeroFirst = false;
};

struct Kernel;

/// Kernels that treat each sample apart, to be run together on a few samples at a time.
struct Pipeline {
    std::vector<Kernel> kernels;
    int64_t batch;
    /// The most samples at a time.
    int64_t slice = 1;
};

/// All that a backend has to implement. Composites and Pipelines reach only one that asks for them.
using KernelOp =
    std::variant<FusedKernel, StridedCopy, op::Matmul, op::Conv, op::MaxPool, op::MaxPoolGradient,
                 op::SparseAffine, op::ScatterAdd, op::OneHot, op::Cast, op::Random, op::Composite, Pipeline>;

using BufferId = int;

struct Operand {
    BufferId buffer;
    Shape shape;
    /// For a view, which only a FusedKernel reads: where it starts and how it steps, in elements. Else it is
    /// the whole buffer, and has no strides.
    int64_t offset = 0;
    Strides strides;

    /// Strides that read it as though it had the shape `full`.
    Strides stridesOver(const Shape& full) const;
};

/// Check computes the guard; Update runs only while the guard has always held. Preparation comes first, for a
/// backend that asks for it. It needs only the states that the plan leaves alone, so it runs when those
/// change.
enum class Phase { Gradients, Check, Update, Preparation };
constexpr size_t kPhaseCount = 4;

struct Kernel {
    KernelOp op;
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    Phase phase = Phase::Gradients;
    int layer = kNoLayer;
};

const Shape& sideOf(const Kernel& convolution, op::ConvSide side);

struct Buffer {
    /// What is Prepared lasts from one step to the next.
    enum class Kind { Temporary, Input, State, Constant, Prepared };
    Kind kind = Kind::Temporary;
    int64_t elements = 0;
    DType type = DType::Float32;
    /// Of an input or a state.
    std::string name;
    /// Of a constant; a single value fills it.
    std::vector<double> values;
    /// Of a temporary, in bytes from the start of the arena.
    int64_t offset = 0;

    int64_t bytes() const { return elements * traitsOf(type).bytes; }
};

struct Plan {
    std::vector<Buffer> buffers;
    std::vector<Kernel> kernels;
    std::map<std::string, Operand> outputs;
    std::map<std::string, Operand> totals;
    std::map<std::string, Operand> gradients;
    std::optional<Operand> guard;
    int64_t arenaBytes = 0;
    Precision precision = Precision::F32;

    /// Those that are read after the kernels have run.
    std::vector<BufferId> keptBuffers() const;
    /// Of the arena, the inputs, the states and the constants.
    double bytes() const;
};

}  // namespace espalier
