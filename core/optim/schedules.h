// How the learning rate changes over a run. It is an input of the step, so this runs on the host.
#pragma once

#include "core/base/setting.h"

namespace espalier {

/// Where a run stands before a step.
struct RunPoint {
    int64_t step, steps;
    int64_t stepsPerEpoch = 1;
};

struct ScheduleDefinition {
    std::string type;
    std::string help;
    std::vector<Setting> settings;
    /// A factor on the learning rate. The point is counted from the end of the warm-up.
    double (*factor)(const Settings& settings, const RunPoint& point);
    /// Another factor, from the loss after each epoch so far; null if it ignores them.
    double (*reaction)(const Settings& settings, const Numbers& losses) = nullptr;
};

const std::vector<ScheduleDefinition>& scheduleCatalogue();
const ScheduleDefinition& scheduleDefinition(std::string_view type);

/// The learning rate's factor is the product of these two.
double plannedFactor(const Choice& schedule, const RunPoint& point);
double reactiveFactor(const Choice& schedule, const Numbers& losses);

}  // namespace espalier
