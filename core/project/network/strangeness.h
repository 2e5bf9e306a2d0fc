// How unlike the training pictures a picture is, as operations, so that exports hold it too.
#pragma once

#include "core/project/network/lowering.h"

namespace espalier {

/// [N, features]: a layer's output, averaged over an image's cells or a sequence's steps.
Tensor featuresOf(const LoweredNetwork& network, const std::string& layer);
/// [N, 6 × channels]: each channel's mean, highest and lowest level, and the logarithms of its contrast, its
/// sharpness and its colourfulness.
Tensor levelStatisticsOf(const LoweredNetwork& network, const Schema& schema);

/// Each is [N, 1].
struct Strangeness {
    /// Minus the cosine with the nearest centre, and the logarithm of a squared Mahalanobis distance.
    Tensor ofFeatures, ofLevels;
    /// The greater of the two, in deviations from what is usual.
    Tensor total;
};

Strangeness strangenessOf(const LoweredNetwork& network, const Schema& schema,
                          const Familiarity& familiarity);

}  // namespace espalier
