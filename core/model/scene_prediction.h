// Predicts for whole pictures at their own size, in overlapping tiles where they are large.
#pragma once

#include "core/model/model.h"

namespace espalier {

/// It has what the model's task gives.
struct ScenePrediction {
    /// The picture's own.
    Size2d size{};
    ClassMask mask;
    /// In falling order of their scores.
    std::vector<BoundingBox> boxes;
    /// [channels, height, width]
    Array picture;
    bool isUnfamiliar = false;
};

/// Is given a place among the rows. Several threads may call it at once.
using TakeScene = std::function<void(size_t index, ScenePrediction& prediction)>;
/// Memory grows with a picture's own pixels, but not with its tiles or the classes. The rows must be
/// readable. Samples without scenes are taken as the network gets them.
void predictScenes(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                   const TakeScene& take, const OnProgress& onProgress = {});
ScenePrediction predictScene(const Model& model, const Samples& samples, int32_t row,
                             const OnProgress& onProgress = {});

}  // namespace espalier
