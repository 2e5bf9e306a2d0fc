// Takes the tensors of a published file to the names and the layouts of our layers.
#pragma once

#include "core/pretrained/catalogue.h"
#include "core/project/network/lowering.h"

namespace espalier {

/// For those layers of `network` that the file has tensors for. It is the cached one unless `file` names
/// another.
NamedArrays pretrainedWeights(const PretrainedNetwork& pretrained, const LoweredNetwork& network,
                              const Path& file = {});

/// The one whose tensors a safetensors file holds, all of them and no others.
std::optional<PretrainedNetwork> recognisePretrained(const Path& file);

}  // namespace espalier
