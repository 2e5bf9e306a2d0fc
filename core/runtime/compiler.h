// Turns a program into a plan for one batch size.
#pragma once

#include "core/graph/program.h"
#include "core/runtime/plan.h"

namespace espalier {

struct CompileOptions {
    bool channelsLast = true;
    bool fuse = true;
    bool reuseBuffers = true;

    static CompileOptions plain() { return {false, false, false}; }
};

Plan compile(const Program& program, int64_t batch, const CompileOptions& options);

/// The order of axes in which a channels-last backend keeps a state: [out, in, ...] becomes [..., in, out].
Axes storageOrder(size_t rank);

// The passes, in order.

/// Fixes the batch size, expands composites, folds constants and drops dead nodes.
Program bind(const Program& program, int64_t batch);
/// Moves images to channels last and states to their storage order, with few permutes.
Program chooseLayouts(const Program& program);
/// Joins long sums of pads or of products into single nodes.
Program simplify(const Program& program);
/// Orders the nodes into kernels, with a buffer for each value that leaves a kernel.
Plan schedule(const Program& program, bool fuse);
/// Gives each temporary buffer its offset in the arena.
void assignMemory(Plan& plan, bool reuse);

}  // namespace espalier
