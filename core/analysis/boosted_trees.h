// Boosted trees on a network's own columns: the rival that a table's network has to beat.
#pragma once

#include "core/analysis/verdict.h"

namespace espalier {

/// For the rows of the network's own outcomes; the held-out ones lie in `held`. The trees are fitted on
/// training rows, and their number is chosen on the validation rows. There are none in a build without
/// XGBoost, for data that is no rows, or for very many classes or columns.
std::optional<OwnOutcomes> outcomesOfTrees(const Schema& schema, const Dataset& dataset, const Samples& held,
                                           const OwnOutcomes& network, int threads,
                                           const OnProgress& onProgress);

}  // namespace espalier
