// All that a device must pass. It is the same from the command line, on a bare server and in the tests.
#pragma once

#include "core/runtime/backend.h"

namespace espalier::checks {

struct Outcome {
    std::string check;
    int cases = 0;
    std::vector<std::string> faults;
    /// Why it did not run, if it did not.
    std::string skipped;

    /// A line, and one more for each fault.
    std::string text() const;
};

struct DeviceCheck {
    std::string name;
    std::function<void(const OpenBackend&, Outcome&)> work;

    Outcome run(const OpenBackend& open) const;
};

/// The CPU computes in f32 whatever it is asked, so for it the other precisions are left out.
std::vector<DeviceCheck> deviceChecks(bool allPrecisions = true);

/// Runs them all, and says whether no fault was found.
bool checkDevice(const OpenBackend& open, const std::function<void(const Outcome&)>& report,
                 bool allPrecisions = true);

}  // namespace espalier::checks
