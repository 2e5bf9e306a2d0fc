// Reverse-mode differentiation. Gradients are ordinary nodes of the same graph.
#pragma once

#include "core/graph/graph.h"

namespace espalier {

/// The gradient of the sum of `loss` for each of `variables`; none for those that do not affect it.
std::vector<Tensor> gradients(Tensor loss, const std::vector<Tensor>& variables);

}  // namespace espalier
