// Lays pictures out in a plane so that alike ones lie together, and finds those that are like no other.
#pragma once

#include "core/base/on_progress.h"
#include "core/graph/program.h"

namespace espalier {

struct FeatureMap {
    /// By picture: 1 less the mean cosine with its nearest neighbours.
    Numbers strangeness;
    /// The pictures that are on the map, which are all unless there are thousands, and where each lies.
    Rows shown;
    std::vector<std::array<double, 2>> points;

    /// All pictures, the strangest first.
    Rows straysFirst() const;
};

/// As in UMAP: neighbours attract each other, and random pairs repel. The features are principal components.
FeatureMap mapOf(Array features, const OnProgress& onProgress = {});

}  // namespace espalier
