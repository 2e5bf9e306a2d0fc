// Warnings about networks that can be trained, but hardly as their maker meant.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

/// `output` is the layer that the project names as its prediction, if any.
void addAdvice(LoweredNetwork& network, const Project& project, const Schema& schema);
/// Whether a layer has parameters, and is set to keep them as they are.
bool isFrozen(const LoweredNetwork& network, int layer);
/// Whether its filters are worked out from the data when a run begins.
bool whitens(const LoweredNetwork& network, int layer);

/// The layer that makes the first input of `index`, beyond blocks' edges and bypassed layers; or kNoLayer.
int makerOfInput(const LoweredNetwork& network, int index);

}  // namespace espalier
