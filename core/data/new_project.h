// From a file or folder to a project that can be trained as it is.
#pragma once

#include "core/data/dataset.h"

namespace espalier {

/// Chooses the kind of data by its path and its first bytes, and the preprocessing that suits that kind and
/// the template. All else is left to be worked out. "toy:NAME" stands for a toy set.
DataSpec dataAt(const Path& path, std::string_view templateName = {});

/// The spec with what keeps each sample on its side of the split, or out of it, when the data changes.
/// Reading it gives the same data set.
DataSpec withSamplesPinned(DataSpec spec, const DataSummary& summary);

/// The spec with all that was worked out written down. Reading it gives the same data set.
DataSpec spelledOut(DataSpec spec, const Dataset& dataset);

/// Spells the data out, and adds a network that suits it.
Project suggestProject(const DataSpec& spec, const Dataset& dataset, std::string_view templateName = {});

}  // namespace espalier
