// Edits that put a problem right at one click.
#pragma once

#include "core/project/edits/scope.h"
#include "core/project/network/lowering.h"

namespace espalier {

struct Fix {
    std::string title;
    /// The blocks that lead to the diagram that it edits, as for a Scope.
    Names path;
    std::function<void(const Scope&)> apply;
};

/// The likeliest comes first. `network` is the project's, lowered for this target.
std::vector<Fix> fixesFor(const Problem& problem, const LoweredNetwork& network, const TargetSchema& target);

}  // namespace espalier
