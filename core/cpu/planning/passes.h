// The compiler's passes that only the CPU wants.
#pragma once

#include "core/graph/program.h"
#include "core/runtime/plan.h"

namespace espalier::cpu {

/// Writes products and convolutions of a channels-last program in whichever form is quickest here.
Program chooseMethods(const Program& program);

/// Replaces runs of kernels that treat each sample apart with Pipelines. It comes before memory is assigned.
void gatherPipelines(Plan& plan, int64_t batch, int threads);

}  // namespace espalier::cpu
