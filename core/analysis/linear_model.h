// A linear or logistic model on a network's own inputs, to show what the network adds.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

/// It is fitted on the training rows, and chosen on the validation rows as the network is. There is none for
/// data of several fields, or for a network that does not learn the target.
std::optional<Model> fitLinearModel(const Model& network, const Dataset& dataset, const Device& device,
                                    const OnProgress& onProgress = {});

}  // namespace espalier
