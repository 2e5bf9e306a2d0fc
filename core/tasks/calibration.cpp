#include "core/tasks/calibration.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace espalier {
namespace {

int64_t stepOfLevel(double level) { return std::llround(std::ceil(level * Intervals::kSteps - 1e-6)); }

Intervals readIntervals(const Json& json, int64_t width) {
    Intervals intervals;
    for (const Json& array : json.at("spread"))
        intervals.spreadWeights.push_back({array.at("shape"), array.at("values")});
    json.at("reaches").get_to(intervals.reaches);
    intervals.samples = json.at("samples");
    const auto isWhole = [](const Array& array) {
        return !array.shape.empty() && array.shape.size() <= 2 && std::ranges::min(array.shape) > 0 &&
               std::ranges::max(array.shape) <= std::ssize(array.values) &&
               elementCount(array.shape) == std::ssize(array.values);
    };
    if (intervals.spreadWeights.size() != 5 || !std::ranges::all_of(intervals.spreadWeights, isWhole) ||
        std::ranges::any_of(intervals.reaches,
                            [&](const Numbers& step) { return std::ssize(step) != width; }))
        throw Error("its prediction intervals are damaged.");
    intervals.setLevel(json.at("level"));
    return intervals;
}

}  // namespace

void Intervals::setLevel(double wanted) {
    if (std::isnan(wanted) || wanted < 1.0 / kSteps || wanted > 1 - 1.0 / kSteps)
        throw Error("an interval's level must be from 0.005 to 0.995, such as 0.9, but is {}.", wanted);
    if (stepOfLevel(wanted) > std::ssize(reaches))
        throw Error("{} are too few for an interval of {}. Ask for {} at most, or hold out more.",
                    counted(samples, "validation sample"), wanted,
                    static_cast<double>(reaches.size()) / kSteps);
    level = wanted;
}

const Numbers& Intervals::reachesAtLevel() const { return reaches.at(stepOfLevel(level) - 1); }

std::string Intervals::levelText() const { return fmt::format("{:.4g}%", 100 * level); }

Json calibrationJson(const Calibration& calibration) {
    Json json{{"temperature", calibration.temperature}};
    if (const std::optional<Intervals>& intervals = calibration.intervals) {
        json["intervals"] = {
            {"level", intervals->level}, {"samples", intervals->samples}, {"reaches", intervals->reaches}};
        for (const Array& array : intervals->spreadWeights)
            json["intervals"]["spread"].push_back({{"shape", array.shape}, {"values", array.values}});
    }
    return json;
}

Calibration readCalibration(const Json& json, int64_t width) {
    Calibration calibration;
    calibration.temperature = json.at("temperature");
    if (calibration.temperature <= 0) throw Error("its calibration is damaged.");
    if (json.contains("intervals")) calibration.intervals = readIntervals(json["intervals"], width);
    return calibration;
}

}  // namespace espalier
