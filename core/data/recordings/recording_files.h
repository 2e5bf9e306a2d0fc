// Recordings as a file each, in a folder for each class.
#pragma once

#include "core/data/recordings/recordings.h"

namespace espalier {

/// The tables in and below a folder, in natural order.
std::vector<Path> recordingFilesIn(const Path& folder);
/// Whether it has two or more folders of tables, and no pictures among them.
bool holdsRecordingFolders(const Path& folder);

/// The path is such a folder, a folder of files with no labels, or one file.
Recordings readRecordingFiles(const Reading& reading);

}  // namespace espalier
