// Lists the sound files of a folder or of a table, with their labels.
#pragma once

#include "core/data/recordings/file_labels.h"
#include "core/data/source.h"

namespace espalier {

struct SoundList {
    std::vector<Path> files;
    FileLabels labels;
    /// Of the labels' columns: the one that names the files.
    size_t fileColumn = 0;
    /// For a table that names several parts of one file: where each begins and ends, in seconds. Else empty.
    std::vector<std::pair<double, double>> spans;
};

SoundList listSounds(const Reading& reading);
/// A sound file, a folder with more sounds than pictures or tables, or a table that names sounds.
bool holdsSounds(const Path& path);

}  // namespace espalier
