#include "core/optim/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/layers/wording.h"

namespace espalier {
namespace {

Setting warmupSetting(double fallback) {
    return Setting::number("warmup", fallback, 0, 0.9,
                           "The share of the run in which the rate climbs from zero.");
}

double cosine(const Settings& settings, int64_t step, int64_t steps) {
    const double progress = std::min(1.0, static_cast<double>(step) / static_cast<double>(steps));
    return std::lerp(settings.number("floor"), 1.0, (1 + std::cos(std::numbers::pi * progress)) / 2);
}

}  // namespace

const std::vector<ScheduleDefinition>& scheduleCatalogue() {
    static const std::vector<ScheduleDefinition> kCatalogue{
        {"constant",
         "Keeps the learning rate as it is.",
         {warmupSetting(0)},
         [](const Settings&, int64_t, int64_t) { return 1.0; }},
        {"cosine",
         "Lowers the learning rate along half a cosine wave.",
         {warmupSetting(0.05),
          Setting::number("floor", 0, 0, 1, "The last rate, as a share of the highest.")},
         cosine},
    };
    return kCatalogue;
}

const ScheduleDefinition& scheduleDefinition(std::string_view type) {
    return findType(scheduleCatalogue(), type, "schedule");
}

double learningRateFactor(const Choice& schedule, int64_t step, int64_t steps) {
    const ScheduleDefinition& definition = scheduleDefinition(schedule.type);
    const Settings settings(definition.settings, schedule.settings);
    const auto warmup = static_cast<int64_t>(settings.number("warmup") * static_cast<double>(steps));
    if (step < warmup) return static_cast<double>(step + 1) / static_cast<double>(warmup);
    return definition.factor(settings, step - warmup, steps - warmup);
}

}  // namespace espalier
