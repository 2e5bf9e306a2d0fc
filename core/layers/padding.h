// Sequences that are padded at their end. A mask has its sequence's rank, and a length of 1 on every axis but
// the batch and the steps. It is 1 for each step that is there.
#pragma once

#include "core/layers/layer.h"

namespace espalier {

int stepsAxisOf(Tensor mask);
/// The mask of that input, if it is padded along this axis; else none.
Tensor maskAlong(const LayerContext& layer, int axis, size_t input = 0);
/// For each sample, how many steps it has. It has the mask's rank.
Tensor lengthsOf(Tensor mask);
/// Notes that the steps of `y` along `axis` are there while they are below `lengths`. The first always is.
Tensor withLengths(const LayerContext& layer, Tensor y, int axis, Tensor lengths);
/// For a layer that would take padding for data. `what` completes "it cannot ...".
void refusePadding(const LayerContext& layer, int axis, std::string_view what);

// These leave out the padding. `mask` may be none.
Tensor sumOver(Tensor x, Tensor mask, const Axes& axes);
Tensor meanOver(Tensor x, Tensor mask, const Axes& axes);
Tensor maxOver(Tensor x, Tensor mask, const Axes& axes);
/// With its padding so low that no maximum or softmax picks it.
Tensor belowAll(Tensor x, Tensor mask);
/// Each sample's own steps along axis 1 backwards, with the padding still at the end.
Tensor reversedSteps(Tensor x, Tensor mask);

/// So that a layer which mixes steps finds zeros there, whatever earlier layers made of them.
Tensor withPaddingCleared(NetworkContext& network, Tensor x, const LayerDefinition& definition);
/// A sequence keeps its mask through each layer that keeps its steps. Attention's are those of its first
/// input.
void passMaskOn(const LayerContext& layer, const LayerDefinition& definition, Tensor output);

}  // namespace espalier
