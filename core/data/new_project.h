// From a file or folder to a project that can be trained as it is.
#pragma once

#include "core/data/dataset.h"

namespace espalier {

/// Chooses the kind of data by its path and its first line. All else is left to be worked out.
DataSpec dataAt(const Path& path);

/// Writes down the target and task that were found, and adds a network that suits them.
Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName = {});

}  // namespace espalier
