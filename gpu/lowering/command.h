// What a plan is lowered to: launches and library calls, with their device addresses filled in.
#pragma once

#include <functional>
#include <span>

#include "core/graph/precision.h"
#include "gpu/kernels/kernels.h"

namespace espalier::gpu {

/// Of device memory, so the host must not look inside.
using Region = std::span<const std::byte>;

inline bool overlap(Region a, Region b) {
    const std::less<> before;
    return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

/// Elements of any type in device memory.
struct Values {
    std::byte* data = nullptr;
    int64_t count = 0;
    DType type = DType::Float32;

    Region region() const { return {data, static_cast<size_t>(count * traitsOf(type).bytes)}; }
    Values part(int64_t first, int64_t length) const {
        return {data + first * traitsOf(type).bytes, length, type};
    }
};

/// A generated function of an index. Its calls for different indices share nothing.
struct KernelPart {
    struct Argument {
        Region region;
        /// As in "const float*".
        std::string type;
        bool written = false;
        /// Cut the indices and the region into this many equal runs: each run of indices touches only its own
        /// run of the region. The same then holds for any divisor.
        int64_t slices = 1;
        /// Where in the region the pointer points. As a literal, it would make each step of a sequence a new
        /// kernel.
        int64_t byteOffset = 0;

        bool conflictsWith(const Argument& other) const {
            return (written || other.written) && overlap(region, other.region);
        }
    };

    /// It sees `index`, the types `Index` and `Signed`, and the arguments as p0, p1 and so on.
    std::string body;
    std::vector<Argument> arguments;
    int64_t indices = 0;
    /// The length of its loop, if it has one.
    int64_t terms = 1;
};

/// A kernel that is compiled at run time.
struct Generated {
    /// Parts that each block runs in turn on its share of their indices, with a barrier between them.
    struct Chain {
        std::vector<KernelPart> phases;
        int64_t blocks = 1;
    };

    /// They are independent, and each has its own run of blocks.
    std::vector<Chain> chains;
    /// Run in turn by the block that finishes last, which sees what all the others wrote.
    std::vector<KernelPart> epilogue;
    /// Counts the blocks that have finished. It is 0 between launches.
    uint32_t* finishedBlocks = nullptr;
    /// Set once it is compiled.
    void* entry = nullptr;

    /// Those of the chains, and then the epilogue.
    std::vector<const KernelPart*> parts() const;
    int64_t blocks() const;
    std::vector<void*> arguments() const;
};

/// The arguments of a strided, batched product as BLAS takes them: column-major, C = op(A) op(B) + beta C.
struct Gemm {
    struct Matrix {
        void* data;
        int leading;
        int64_t stride;
        bool transposed;
    };

    Matrix a, b, c;
    int m, n, k, batch;
    float beta;
    /// Of A and B.
    Precision precision;
    /// Float32, or the type of A and B.
    DType resultType = DType::Float32;
};

/// A convolution that the machine's library has planned.
struct LibraryCall {
    const void* plan;
    /// By op::ConvSide.
    std::array<void*, 3> sides;
    void* workspace;
};

struct Command {
    std::variant<Generated, Launch, Gemm, Sort, LibraryCall> work;
    /// All the memory that it touches. Commands may be reordered only where these allow it.
    std::vector<Region> reads, writes;
};

Command commandOf(Generated kernel);
/// A launch of parts that need no order, even where they write to one region.
Command commandOf(std::vector<KernelPart> parts);

/// As in "a sort of 4096 keys".
std::string summaryOf(const Command& command);

}  // namespace espalier::gpu
