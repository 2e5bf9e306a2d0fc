// Finds a target that is a sum of inputs, or another linear mix of them.
#pragma once

#include "core/data/table/column_study.h"

namespace espalier {

/// Those of the inputs that give the target to a thousandth of its spread. Empty if none do. A missing input
/// counts as 0, as in a spreadsheet's sum, or else its row is passed over.
std::vector<const StudiedColumn*> linearMixFor(const StudiedColumn& target,
                                               const std::vector<const StudiedColumn*>& inputs,
                                               const Rows& rows);

}  // namespace espalier
