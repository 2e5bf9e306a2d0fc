// The filters of convolutions whose initializer is "whitening".
#pragma once

#include "core/data/dataset.h"
#include "core/graph/program.h"

namespace espalier {

/// They come in pairs: plus and minus an eigenvector of the training patches, over the root of its
/// eigenvalue.
NamedArrays whiteningFilters(const Project& project, const Dataset& dataset);

}  // namespace espalier
