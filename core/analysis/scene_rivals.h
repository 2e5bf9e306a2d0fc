// Simple models of masks, boxes and restored pictures, to show what a network adds.
#pragma once

#include "core/data/dataset.h"
#include "core/tasks/outcomes.h"

namespace espalier {

struct SceneRivals {
    /// The commonest class everywhere, the usual box of each class, or the mean level.
    Outcomes constant;
    /// Each pixel classified by its colour alone; or the picture as it came.
    std::optional<Outcomes> colour, unchanged;
};

/// They are fitted on `training`, and judged on the `rows` of `held`.
SceneRivals sceneRivalsOf(const TargetSchema& target, const Samples& samples, const Rows& training,
                          const Samples& held, const Rows& rows, const OnProgress& onProgress);

}  // namespace espalier
