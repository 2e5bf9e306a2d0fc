// What the CPU adds to the compiler, in order.
#pragma once

#include "core/graph/program.h"
#include "core/runtime/plan.h"

namespace espalier::cpu {

/// A product with rows that are mostly one-hot runs becomes a lookup, and its gradient a scatter.
Program lookUpOneHots(const Program& program);
/// Where an optimiser leaves unused rows alone, only the used rows of the gradient are made.
Program keepGradientsSparse(const Program& program);
/// Moves a bias, a residual and a relu into the product before them, and a fixed scale, such as that of
/// batch norm in prediction, into its weights.
Program fuseEpilogues(const Program& program);
/// Rewrites products and convolutions into the forms that are fastest for their sizes.
Program chooseMethods(const Program& program);
/// Where rows that were joined are only mapped, summed and cut up again, that is done to their parts.
Program avoidConcats(const Program& program);
/// Lays weights out as the product reads them, where they are read often or never change.
Program packWeights(const Program& program);
/// Gathers the kernels that treat each sample apart into Pipelines.
void gatherPipelines(Plan& plan, int64_t batch, int threads);

}  // namespace espalier::cpu
