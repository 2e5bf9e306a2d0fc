// How the learning rate changes over a run. It is an input of the step, so this runs on the host.
#pragma once

#include "core/layers/setting.h"

namespace espalier {

struct ScheduleDefinition {
    std::string type;
    std::string help;
    std::vector<Setting> settings;
    /// A factor on the learning rate, `step` steps after the warm-up, which leaves `steps` in all.
    double (*factor)(const Settings& settings, int64_t step, int64_t steps);
};

const std::vector<ScheduleDefinition>& scheduleCatalogue();
const ScheduleDefinition& scheduleDefinition(std::string_view type);

/// The factor for the step that follows `step` finished ones, in a run of `steps`.
double learningRateFactor(const Choice& schedule, int64_t step, int64_t steps);

}  // namespace espalier
