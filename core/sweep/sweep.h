// Runs a project's sweep, by successive halving. All that it needs to go on after a kill is in its runs'
// folders.
#pragma once

#include "core/model/device.h"
#include "core/steps/crew.h"
#include "core/sweep/results.h"

namespace espalier {

struct SweepListener {
    /// Asked between steps, on any thread.
    std::function<bool()> mustStop;
    /// Called on any thread, but one at a time, and only for the first of a crew.
    std::function<void(const SweepResults&)> onResults;
};

/// Begins the sweep in `folder`, or goes on with it there. A crew shares out the runs, and must see one
/// folder.
SweepResults runSweep(const Project& project, const Path& folder, const Device& device,
                      const SweepListener& listener, Crew* crew = nullptr);

/// Whether the two differ in no more than their canvas and the place of their data.
bool isSameSweep(const Project& first, const Project& second);

/// The folder of a trial's first run.
Path runOfTrial(const Path& folder, const SweepSpec& sweep, int64_t number);

}  // namespace espalier
