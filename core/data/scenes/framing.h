// Chooses the size at which a network sees its scenes: as small as their objects allow, and in tiles if that
// is still large.
#pragma once

#include "core/data/scenes/scenes.h"
#include "core/data/source.h"

namespace espalier {

/// Sets their shape and framing, from the annotations and the settings. With `fixedSize`, that is the
/// network's.
void chooseFraming(Scenes& scenes, int64_t channels, const DataSpec& spec,
                   std::optional<Size2d> fixedSize = {});

}  // namespace espalier
