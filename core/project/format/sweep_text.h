// A project's sweep as JSON, and what a setting is varied over as a user types it.
#pragma once

#include "core/base/json.h"
#include "core/project/project.h"

namespace espalier {

SweepSpec readSweep(ObjectReader& reader);
Json sweepJson(const SweepSpec& sweep);

/// "16, 32, 64", or "0.001 to 0.1". Throws unless `setting` allows each value.
Varied parseVaried(const std::string& key, const Setting& setting, std::string_view text);
std::string toText(const Varied& varied);

}  // namespace espalier
