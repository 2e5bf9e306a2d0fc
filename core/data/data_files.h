// Which files a data set consists of, and where they may have gone.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// Of the data at `path`, which is the spec's or its test set's, as paths from the folder that holds `path`.
std::vector<Path> filesOfData(const DataSpec& spec, const Path& path);

/// Changes when any file of the data is added, removed or written. It reads none but a table of pictures.
uint64_t stampOfData(const DataSpec& spec);

/// The spec's path or else its test set's, if nothing is there; empty if both are.
Path missingPathOf(const DataSpec& spec);
/// The one file or folder of that name in `folder`, above it or a little way below it; empty unless there is
/// just one.
Path findMoved(const Path& missing, const Path& folder);
/// With `found` for its missing path, and with the other one too if that has moved along.
DataSpec relinked(DataSpec spec, const Path& found);

}  // namespace espalier
