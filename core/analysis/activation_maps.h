// Why a model answers as it does: which parts of a picture speak for its answer.
#pragma once

#include "core/model/model.h"

namespace espalier {

/// For each row, a class-activation map of [rows, columns] over the whole picture: what each cell of the last
/// grid of features adds to the lead of the top class, or else to the sum of the outputs. Where a network has
/// no such grid, it is how fast each pixel moves that.
std::vector<Array> activationMaps(const Model& model, const Samples& samples, const Rows& rows,
                                  const Device& device, const OnProgress& onProgress = {});

}  // namespace espalier
