// One run of a sweep, brought as far as a round of halving wants it.
#pragma once

#include "core/sweep/trial_data.h"
#include "core/train/trainer.h"

namespace espalier {

struct RunOutcome {
    enum class Kind { Unknown, Scored, Diverged };
    Kind kind = Kind::Unknown;
    int64_t epochs = 0;
    Score score;
};

/// Trains until `epochs` have ended, unless its folder shows that they have. The outcome is that of the best
/// among just those, however much further the run has come. If `mustStop`, it saves, and the outcome is
/// unknown.
RunOutcome bringTo(int64_t epochs, const Project& project, const std::shared_ptr<const Dataset>& dataset,
                   const Path& folder, const Device& device, const std::function<bool()>& mustStop,
                   const std::function<void(double epochs)>& onTrained);

/// Each outcome is known to one rank, and afterwards to all.
void shareOutcomes(Communicator& communicator, std::vector<std::vector<RunOutcome>>& outcomes);

}  // namespace espalier
