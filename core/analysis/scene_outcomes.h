// Sets masks, boxes and restored pictures beside the truth, at each picture's own size.
#pragma once

#include "core/model/scene_prediction.h"

namespace espalier {

/// A picture's error is 1 less its mean Dice, 1 less the F1 of its boxes, or its mean squared difference.
Outcomes sceneOutcomesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                         const OnProgress& onProgress = {});
/// The same for a simple rival. Several threads may call `predict` at once.
Outcomes sceneOutcomesOf(const TargetSchema& target, const Samples& samples, const Rows& rows,
                         const std::function<ScenePrediction(int32_t row)>& predict,
                         const OnProgress& onProgress = {});
/// For boxes: the threshold with the best F1 on the validation set or, with none, on the training set.
double fitLeastScore(const Model& model, const Samples& samples, const Split& split, const Device& device);
/// How many pictures are predicted in about the time of `tiles` tiles.
int64_t picturesWorth(double tiles, const TargetSchema& target);

}  // namespace espalier
