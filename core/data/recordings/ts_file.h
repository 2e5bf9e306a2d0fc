// The .ts format of sktime and the UEA archive: a header of @ lines, and then a line for each recording.
#pragma once

#include "core/data/recordings/recordings.h"

namespace espalier {

/// By its ending and its first lines, as TypeScript and video streams have that ending too.
bool isTsFile(const Path& path);
/// The path itself, or the training file among a folder's .ts files. Empty if there is none.
Path trainingTsFile(const Path& path);
/// NAME_TEST.ts beside NAME_TRAIN.ts; else empty.
Path testTsFile(const Path& training);

Recordings readTsFile(const Path& path);

}  // namespace espalier
