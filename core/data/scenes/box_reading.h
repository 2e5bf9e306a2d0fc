// Gives scenes their boxes: finds the picture of each record, and names what cannot be used.
#pragma once

#include "core/data/scenes/scene_files.h"
#include "core/data/scenes/scenes.h"

namespace espalier {

/// The scenes have their sizes already. Boxes that were drawn in the window come before the data's own.
void addBoxes(Scenes& scenes, const SceneFiles& files, const Reading& reading);

}  // namespace espalier
