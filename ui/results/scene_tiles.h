// What a model makes of whole pictures, as tiles that can be enlarged.
#pragma once

#include "ui/results/evaluation.h"

namespace espalier::ui {

/// Each of these outcomes' pictures, with its errors coloured.
std::vector<Tile> judgedTiles(const std::shared_ptr<const Evaluation>& evaluation, const Rows& indices,
                              const OnProgress& onProgress);
/// Each picture with its prediction. `answers` gets one for each.
std::vector<Tile> predictedTiles(const std::shared_ptr<const Model>& model,
                                 const std::shared_ptr<const Samples>& samples, const Rows& rows, int side,
                                 std::vector<Answer>& answers, const OnProgress& onProgress);
/// The same for no more of each than the network sees at once, which is quick.
std::vector<Tile> predictedCrops(const Model& model, const Samples& samples, const Rows& rows,
                                 const Device& device);

}  // namespace espalier::ui
