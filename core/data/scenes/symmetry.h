// Tells whether scenes may be mirrored in training. They may not if the sky is always above, or if a mirror
// turns one class into another.
#pragma once

#include "core/data/scenes/scenes.h"

namespace espalier {

/// For the rows and for the columns. Mirrored patches must find their own class among other patches as well
/// as plain ones do.
std::array<bool, 2> findMirrors(const Scenes& scenes, const Rows& training);

}  // namespace espalier
