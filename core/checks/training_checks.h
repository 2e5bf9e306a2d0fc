// Whole training steps of small networks, which meet what single operations do not: the update, the
// totals, data on the device, a short last batch, and a checkpoint that changes devices.
#pragma once

#include "core/project/project.h"
#include "core/runtime/backend.h"

namespace espalier::checks {

/// On random data, by name.
std::map<std::string, Project> smallProjects(Precision precision);

/// Returns what is wrong, or nothing.
std::string checkTraining(const Project& project, const OpenBackend& open);

}  // namespace espalier::checks
