// Runs a project's sweep, by successive halving. All that it needs to go on after a kill is in its runs'
// folders.
#pragma once

#include "core/model/device.h"
#include "core/steps/communicator.h"
#include "core/sweep/results.h"

namespace espalier {

struct SweepProgress {
    double share = 0;
    /// 0 until it can be told.
    double secondsLeft = 0;
};

struct SweepListener {
    /// Asked between steps, on any thread.
    std::function<bool()> mustStop;
    /// Called on any thread, but one at a time, and only on rank 0.
    std::function<void(const SweepResults&)> onResults;
    /// The same, a few times a second.
    std::function<void(const SweepProgress&)> onProgress = [](const SweepProgress&) {};
};

/// Begins the sweep in `folder`, or goes on with it there. Ranks share out the runs, and must see one
/// folder.
SweepResults runSweep(const Project& project, const Path& folder, const Device& device,
                      const SweepListener& listener, Communicator* communicator = nullptr);

/// Whether the two differ in no more than their canvas and the path of their data.
bool isSameSweep(const Project& first, const Project& second);

/// The folder of a trial's first run.
Path runOfTrial(const Path& folder, const SweepSpec& sweep, int64_t number);

}  // namespace espalier
