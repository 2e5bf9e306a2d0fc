// An array of pictures with an array of masks, or of the pictures that they should become.
#pragma once

#include "core/data/arrays/stored_array.h"
#include "core/data/scenes/scenes.h"
#include "core/data/source.h"

namespace espalier {

/// `pixels` has samples of `shape`. It takes the values of both, unless they are no scenes.
std::optional<Scenes> scenesInArrays(Field& pixels, const Shape& shape, std::optional<StoredArray>& targets,
                                     const Reading& reading);

/// Throws if the pictures are on another scale than the model's were, as 0 to 255 is beside 0 to 1.
void requireLikeLevels(const Scenes& scenes, const ImageInput& input);

}  // namespace espalier
