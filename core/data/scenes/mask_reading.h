// Gives scenes their masks, and names those that cannot be used.
#pragma once

#include "core/data/scenes/class_lists.h"
#include "core/data/scenes/mask_file.h"
#include "core/data/scenes/scenes.h"
#include "core/data/source.h"

namespace espalier {

struct MaskSources {
    /// By row: what a picture is called, and what its mask is called. That is empty where it has none.
    Names pictures, masks;
    std::function<StoredMask(int32_t row)> read;
    ClassList classList;
};

/// The scenes have their sizes already. Masks that were drawn in the window come before the data's own.
void addMasks(Scenes& scenes, const MaskSources& sources, const Reading& reading);

}  // namespace espalier
