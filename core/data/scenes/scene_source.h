// Picture files with masks, boxes or other pictures as a source of samples.
#pragma once

#include "core/data/scenes/scene_files.h"

namespace espalier {

std::unique_ptr<Source> openScenes(const SceneFiles& files, const Reading& reading);

}  // namespace espalier
