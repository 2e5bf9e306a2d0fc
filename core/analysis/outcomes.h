// Runs a model over samples, to set its predictions beside the truth.
#pragma once

#include "core/model/model.h"

namespace espalier {

/// False if the network compares its output with nothing, so that only its loss can be told.
bool canBeJudged(const Model& model);

/// `constant` is empty, or has a number for each of the target's values.
Outcomes outcomesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                    const std::vector<double>& constant = {}, const OnProgress& onProgress = {});

/// Whole outputs and what they should be, row after row, in the unit that the network learns. For classes,
/// they are the scores and the true class.
struct Reconstructions {
    std::vector<float> wanted, made;
};
Reconstructions reconstruct(const Model& model, const Samples& samples, const Rows& rows,
                            const Device& device);

enum class Lead { Behind, WithinNoise, Ahead };
/// Of two models on the same samples. It goes sample by sample, which takes out how hard each is for both.
Lead leadOf(const Outcomes& own, const Outcomes& other);

/// Places among the outcomes, the worst first: by the chance given to the right class, or by the error.
std::vector<int32_t> worstFirst(const Outcomes& outcomes);

}  // namespace espalier
