#include "core/optim/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/text.h"

namespace espalier {
namespace {

using Point = const RunPoint&;

double shareDone(Point point) {
    return std::min(1.0, static_cast<double>(point.step) / static_cast<double>(point.steps));
}

/// Along half a cosine wave.
double ease(double from, double to, double share) {
    return std::lerp(to, from, (1 + std::cos(std::numbers::pi * share)) / 2);
}

double constant(const Settings&, Point) { return 1; }
double cosine(const Settings& settings, Point point) {
    return ease(1, settings.number("floor"), shareDone(point));
}
double linear(const Settings& settings, Point point) {
    return std::lerp(1.0, settings.number("floor"), shareDone(point));
}

double stepwise(const Settings& settings, Point point) {
    const int64_t falls = point.step / point.stepsPerEpoch / settings.integer("every");
    return std::pow(settings.number("factor"), static_cast<double>(falls));
}

double exponential(const Settings& settings, Point point) {
    return std::pow(settings.number("factor"),
                    static_cast<double>(point.step) / static_cast<double>(point.stepsPerEpoch));
}

/// With the first and last rates of PyTorch's OneCycleLR.
double oneCycle(const Settings& settings, Point point) {
    constexpr double kFirst = 1.0 / 25;
    constexpr double kLast = kFirst / 1e4;
    const auto step = static_cast<double>(point.step);
    const auto last = static_cast<double>(point.steps - 1);
    const double peak = std::max(0.0, settings.number("rise") * (last + 1) - 1);
    if (step <= peak) return step == peak ? 1 : ease(kFirst, 1, step / peak);
    return ease(1, kLast, std::min(1.0, (step - peak) / (last - peak)));
}

/// Each cycle is twice as long as the one before it.
double cyclic(const Settings& settings, Point point) {
    const double lengths = std::exp2(static_cast<double>(settings.integer("cycles"))) - 1;
    return (1 - std::cos(2 * std::numbers::pi * std::log2(1 + lengths * shareDone(point)))) / 2;
}

double plateau(const Settings& settings, const Numbers& losses) {
    constexpr double kLeastGain = 1e-4;
    double factor = 1;
    double best = losses.empty() ? 0 : losses.front();
    int64_t waited = -1;
    for (const double loss : losses) {
        if (loss < best - kLeastGain * std::abs(best)) {
            best = loss;
            waited = 0;
        } else if (++waited > settings.integer("patience")) {
            factor *= settings.number("factor");
            waited = 0;
        }
    }
    return std::max(factor, settings.number("floor"));
}

Setting warmup(double defaultValue = 0) {
    return Setting::number("warmup", defaultValue, 0, 0.9,
                           "The share of the run in which the rate climbs from zero.");
}
Setting floorSetting() {
    return Setting::number("floor", 0, 0, 1, "The lowest rate, as a share of the highest.");
}
Setting factorSetting(double defaultValue) {
    return Setting::number("factor", defaultValue, 0, 1, "Multiplies the rate.");
}

}  // namespace

const std::vector<ScheduleDefinition>& scheduleCatalogue() {
    static const std::vector<ScheduleDefinition> kCatalogue{
        {"constant", "Keeps the learning rate as it is.", {warmup()}, constant},
        {"cosine",
         "Lowers the learning rate along half a cosine wave.",
         {warmup(0.05), floorSetting()},
         cosine},
        {"linear", "Lowers the learning rate along a straight line.", {warmup(), floorSetting()}, linear},
        {"step",
         "Cuts the learning rate every few epochs.",
         {warmup(), factorSetting(0.1), Setting::integer("every", 10, 1, 1'000'000, "Epochs between cuts.")},
         stepwise},
        {"exponential",
         "Lowers the learning rate smoothly, by one factor in each epoch.",
         {warmup(), factorSetting(0.95)},
         exponential},
        {"one_cycle",
         "Raises the learning rate from a 25th, then lowers it to almost nothing.",
         {warmup(), Setting::number("rise", 0.3, 0, 0.9, "The share of the run before the peak.")},
         oneCycle},
        {"cyclic",
         "Raises and lowers the learning rate several times, each cycle twice as long as the last.",
         {warmup(), Setting::integer("cycles", 4, 1, 20, "How often it rises and falls.")},
         cyclic},
        {"plateau",
         "Cuts the learning rate when the validation loss stops falling.",
         {warmup(), factorSetting(0.1),
          Setting::integer("patience", 10, 0, 1'000'000, "Epochs without a gain that are let pass."),
          floorSetting()},
         constant,
         plateau},
    };
    return kCatalogue;
}

const ScheduleDefinition& scheduleDefinition(std::string_view type) {
    return findType(scheduleCatalogue(), type, "schedule");
}

double plannedFactor(const Choice& schedule, const RunPoint& point) {
    const ScheduleDefinition& definition = scheduleDefinition(schedule.type);
    const Settings settings(definition.settings, schedule.settings);
    const auto climb = static_cast<int64_t>(settings.number("warmup") * static_cast<double>(point.steps));
    if (point.step < climb) return static_cast<double>(point.step + 1) / static_cast<double>(climb);
    return definition.factor(settings, {point.step - climb, point.steps - climb, point.stepsPerEpoch});
}

double reactiveFactor(const Choice& schedule, const Numbers& losses) {
    const ScheduleDefinition& definition = scheduleDefinition(schedule.type);
    return definition.reaction != nullptr
               ? definition.reaction({definition.settings, schedule.settings}, losses)
               : 1;
}

}  // namespace espalier
