// What a network is trained on: crops of scenes at their working size, each changed together with its target.
#pragma once

#include "core/data/scenes/scenes.h"
#include "core/project/schema.h"

namespace espalier {

/// Gives the samples their target and their way to crop, and puts a fixed crop in the place of each tiled
/// picture.
void addCrops(Samples& samples, const Schema& schema, const Rows& rows, const DataSpec& spec,
              const OnProgress& onProgress);

}  // namespace espalier
