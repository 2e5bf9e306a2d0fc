// What a plan is lowered to: launches and library calls, with their device addresses filled in.
#pragma once

#include <functional>
#include <span>

#include "gpu/kernels/kernels.h"

namespace espalier::gpu {

/// Of device memory, so the host must not look inside.
using Region = std::span<const std::byte>;

inline bool overlap(Region a, Region b) {
    const std::less<> before;
    return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

/// A kernel that is compiled at run time. Its parts are independent, and each has its own run of blocks.
struct Generated {
    struct Part {
        /// The parameters and body of a function of `index` and one pointer for each argument.
        std::string function;
        std::vector<std::string> types;
        std::vector<void*> arguments;
        int64_t threads;
    };

    std::vector<Part> parts;
    /// Set once it is compiled.
    void* entry = nullptr;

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
};

struct Command {
    std::variant<Generated, Launch, Folds, Gemm, Sort> work;
    /// All the memory that it touches. Commands may be reordered only where these allow it.
    std::vector<Region> reads, writes;
};

/// Makes one launch of two generated kernels, or of two lists of folds.
void join(Command& host, Command guest);
/// Joins independent commands of one kind. A small step's time is mostly that of its launches.
std::vector<Command> merged(std::vector<Command> commands);

}  // namespace espalier::gpu
