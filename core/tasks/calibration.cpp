#include "core/tasks/calibration.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace espalier {
namespace {

int64_t stepOfLevel(double level) { return std::llround(std::ceil(level * Intervals::kSteps - 1e-6)); }

Json arrayJson(const Array& array) {
    const bool areWhole = std::ranges::all_of(
        array.values, [](float value) { return std::abs(value) < 1e6F && value == std::round(value); });
    return {
        {"shape", array.shape},
        {"values", areWhole ? Json(Integers(array.values.begin(), array.values.end())) : Json(array.values)}};
}

Array readArray(const Json& json) {
    Array array;
    json.at("shape").get_to(array.shape);
    json.at("values").get_to(array.values);
    if (array.shape.empty() || array.shape.size() > 2 || std::ranges::min(array.shape) <= 0 ||
        std::ranges::max(array.shape) > std::ssize(array.values) ||
        elementCount(array.shape) != std::ssize(array.values))
        throw Error("its calibration is damaged.");
    return array;
}

Intervals readIntervals(const Json& json, int64_t width) {
    Intervals intervals;
    for (const Json& array : json.at("spread")) intervals.spreadWeights.push_back(readArray(array));
    json.at("reaches").get_to(intervals.reaches);
    intervals.samples = json.at("samples");
    const bool isForecast =
        intervals.spreadWeights.size() == 1 && intervals.spreadWeights[0].shape == Shape{width};
    if ((!isForecast && intervals.spreadWeights.size() != 5) ||
        std::ranges::any_of(intervals.reaches, [&](const Numbers& step) {
            return std::ssize(step) != (isForecast ? 1 : width);
        }))
        throw Error("its prediction intervals are damaged.");
    intervals.setLevel(json.at("level"));
    return intervals;
}

Familiarity readFamiliarity(const Json& json) {
    Familiarity read;
    read.layer = json.at("layer");
    if (!read.layer.empty()) read.centres = readArray(json.at("centres"));
    read.usualLevels = readArray(json.at("usual_levels"));
    read.whitening = readArray(json.at("whitening"));
    json.at("means").get_to(read.means);
    json.at("deviations").get_to(read.deviations);
    read.limit = json.at("limit");
    if ((!read.layer.empty() && read.centres.shape.size() != 2) || read.whitening.shape.size() != 2)
        throw Error("its calibration is damaged.");
    return read;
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
    if (calibration.leastScore != Calibration().leastScore) json["least_score"] = calibration.leastScore;
    if (calibration.repeatsLastValue) json["repeats_last_value"] = true;
    if (calibration.stopsAtZero) json["stops_at_zero"] = true;
    if (calibration.alarm)
        json["alarm"] = {{"limit", calibration.alarm->limit},
                         {"false_alarms", calibration.alarm->falseAlarms}};
    if (const std::optional<Intervals>& intervals = calibration.intervals) {
        json["intervals"] = {
            {"level", intervals->level}, {"samples", intervals->samples}, {"reaches", intervals->reaches}};
        for (const Array& array : intervals->spreadWeights)
            json["intervals"]["spread"].push_back(arrayJson(array));
    }
    if (const std::optional<Familiarity>& known = calibration.familiarity) {
        json["familiarity"] = {{"layer", known->layer},
                               {"limit", known->limit},
                               {"means", known->means},
                               {"deviations", known->deviations},
                               {"usual_levels", arrayJson(known->usualLevels)},
                               {"whitening", arrayJson(known->whitening)},
                               {"centres", arrayJson(known->centres)}};
    }
    return json;
}

Calibration readCalibration(const Json& json, int64_t width) {
    Calibration calibration;
    calibration.temperature = json.at("temperature");
    if (calibration.temperature <= 0) throw Error("its calibration is damaged.");
    if (json.contains("intervals")) calibration.intervals = readIntervals(json["intervals"], width);
    calibration.leastScore = json.value("least_score", calibration.leastScore);
    calibration.repeatsLastValue = json.value("repeats_last_value", false);
    calibration.stopsAtZero = json.value("stops_at_zero", false);
    if (json.contains("alarm"))
        calibration.alarm = Alarm{json["alarm"].at("limit"), json["alarm"].at("false_alarms")};
    // An earlier form judged by other statistics, and is passed over.
    if (json.contains("familiarity") && json["familiarity"].contains("means"))
        calibration.familiarity = readFamiliarity(json["familiarity"]);
    return calibration;
}

}  // namespace espalier
