// Masks, boxes and restored pictures as the files that users get.
#pragma once

#include "core/model/prediction_files.h"

namespace espalier {

/// The table alone: a row for each box, or for each picture with the area and the count of each class.
std::string sceneTable(const PredictionJob& job);
/// Throws if the folder holds pictures of the data or of the samples or, unless they may be replaced, any
/// files.
void checkSceneFolder(const PredictionJob& job, const Path& folder, bool replace);
/// A file for each mask or restored picture, and then the tables. Returns the names of those.
Names saveScenes(const PredictionJob& job, const Path& folder);
/// A name for each sample's own file, with no ending: its stem or, where stems repeat, all of its path.
Names stemsFor(const Samples& samples);

}  // namespace espalier
