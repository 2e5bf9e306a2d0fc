// Turns a program into a plan for one batch size.
#pragma once

#include <functional>

#include "core/graph/program.h"
#include "core/runtime/plan.h"

namespace espalier {

struct CompileOptions {
    bool channelsLast = true;
    bool fuse = true;
    bool reuseBuffers = true;
    /// For how many kernels a small buffer is left alone after its last use.
    size_t reuseDelay = 0;
    /// Products read operands that are stored in the program's precision.
    bool narrowsOperands = false;

    static CompileOptions plain() { return {false, false, false}; }
    /// Kernels that share memory by chance must run in order, and so could not share a launch.
    static CompileOptions forGpu() { return {.reuseDelay = 24, .narrowsOperands = true}; }
};

/// What one backend adds to the compiler.
struct BackendPasses {
    /// The composites that it has kernels for. All others are expanded.
    std::vector<CompositeKind> kept;
    /// Rewrites the simplified graph. May be null.
    std::function<Program(const Program&)> onGraph;
    /// Rewrites the kernels, before memory is assigned. May be null.
    std::function<void(Plan&)> onPlan;
    /// Whether it has Phase::Preparation.
    bool prepares = false;
};

Plan compile(const Program& program, int64_t batch, const CompileOptions& options,
             const BackendPasses& backend = {});

/// The order of axes in which a channels-last backend keeps a state: [out, in, ...] becomes [..., in, out].
Axes storageOrder(size_t rank);

/// By node of a bound program: it follows from constants and from states that the program leaves alone.
std::vector<bool> fixedNodes(const Program& program);

// The passes, in order.

/// Fixes the batch size, expands the composites that are not kept, folds constants and drops dead nodes.
Program bindProgram(const Program& program, int64_t batch, std::span<const CompositeKind> kept = {});
/// Moves images to channels last and states to their storage order, with few permutes.
Program chooseLayouts(const Program& program);
/// Joins long sums of pads or of products into single nodes.
Program simplify(const Program& program);
/// Marks the slices that need no copy, since all their readers can take strides.
Program makeViews(const Program& program);
/// Orders the nodes into kernels, with a buffer for each value that leaves a kernel.
Plan schedule(const Program& program, bool fuse, bool prepares);
/// Stores what products read in 16 bits, if that is the plan's precision. A state gets a second buffer of the
/// same name, which the plan keeps up to date, and which its backend must fill at first.
void narrowOperands(Plan& plan);
/// Gives each temporary buffer its offset in the arena.
void assignMemory(Plan& plan, const CompileOptions& options);

}  // namespace espalier
