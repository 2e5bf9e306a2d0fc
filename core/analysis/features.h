// What a network makes of each sample, before its head decides.
#pragma once

#include "core/model/model.h"
#include "core/project/network/lowering.h"

namespace espalier {

/// The end of its frozen prefix, if that is one list of numbers, and else what its last dense layer works
/// from. Empty if it has neither.
std::string featureLayerOf(const Project& project, const Schema& schema);

/// [rows, values] of a tensor that is made from the model's network. The model needs only the weights that
/// lead to it.
using MakeTensor = std::function<Tensor(const LoweredNetwork&)>;
Array valuesOf(const MakeTensor& makeTensor, const Model& model, const Samples& samples, const Rows& rows,
               const Device& device, const OnProgress& onProgress = {});

Array featuresAt(const std::string& layer, const Model& model, const Samples& samples, const Rows& rows,
                 const Device& device, const OnProgress& onProgress = {});

}  // namespace espalier
