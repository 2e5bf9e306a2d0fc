// Why a model answers as it does: which channels and moments of a recording speak for its answer.
#pragma once

#include "core/analysis/explanations.h"
#include "core/model/model.h"

namespace espalier {

/// For each row, [steps, channels] at its own length: how much each value moves the lead of the top class, or
/// else the output. That is its slope times its distance from the channel's mean.
std::vector<Array> recordingMaps(const Model& model, const Samples& samples, const Rows& rows,
                                 const Device& device, const OnProgress& onProgress = {});
/// Each channel's share in the sizes of such maps, the largest first.
std::vector<Importance> channelShares(const std::vector<Array>& maps, const Schema& schema);

}  // namespace espalier
