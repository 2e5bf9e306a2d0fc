// The first layers of a network, if training can change nothing that they give. They need to run only once
// for each sample.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

struct FrozenPrefix {
    /// Those of its layers that the rest of the network reads, and the values that they give for a sample.
    Names outputs;
    int64_t width = 0;
    /// Equal for equal layers on equal inputs, whatever their weights.
    uint64_t design = 0;
};

/// None if there are no such layers, or if running them costs little more than reading their outputs would.
std::optional<FrozenPrefix> frozenPrefixOf(const Project& project, const Schema& schema);

/// Its outputs are named as the fields that will hold them.
Program prefixProgram(const Project& project, const Schema& schema, const FrozenPrefix& prefix);

/// All that training leaves as it is: from `start` if it is there, and else as it is initialised.
NamedArrays frozenWeightsOf(const Project& project, const Schema& schema, const NamedArrays& start);

}  // namespace espalier
