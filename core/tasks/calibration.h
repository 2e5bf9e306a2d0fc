// What is fitted to a network once it is trained, so that it can say how sure it is.
#pragma once

#include <optional>

#include "core/base/json.h"
#include "core/graph/program.h"

namespace espalier {

/// A prediction's interval reaches equally far to both sides, in the unit that the network learns. That is
/// the sample's spread, which a small network gives, times the reach of the level.
struct Intervals {
    /// Levels go in steps of half a per cent.
    static constexpr int kSteps = 200;
    static constexpr int64_t kFewestSamples = 30;

    /// The small network's two weights and biases in turn, and then a slope on each predicted value. A
    /// forecast has just a factor for each step, on its window's spread.
    std::vector<Array> spreadWeights;
    /// For each step that the samples sufficed for, a reach for each of the target's values, or for a
    /// forecast one for all.
    std::vector<Numbers> reaches;
    /// How many validation samples those were measured on.
    int64_t samples = 0;
    /// The share of new samples that the intervals are to hold.
    double level = 0.9;

    /// Throws if there were too few samples for it.
    void setLevel(double wanted);
    const Numbers& reachesAtLevel() const;
    /// "90%"
    std::string levelText() const;
    bool operator==(const Intervals&) const = default;
};

/// Of a forecast.
constexpr double kUsualBandLevel = 0.8;

/// A picture is strange if its features point far from every group of training pictures, or if its colours,
/// contrast and sharpness are far from the usual.
struct Familiarity {
    /// The layer whose output is the features. Empty if the network has none.
    std::string layer;
    /// [groups, features], in whole numbers so that they are short as text. Only their directions count.
    Array centres;
    /// The mean statistics of the pixels, and the matrix that whitens their differences from that.
    Array usualLevels, whitening;
    /// Of the two kinds of strangeness, among familiar pictures.
    std::array<double, 2> means{}, deviations{1, 1};
    /// The greatest strangeness of a familiar picture.
    double limit = 0;

    bool operator==(const Familiarity&) const = default;
};

/// A sample is an anomaly if its score is above the limit.
struct Alarm {
    double limit = 0;
    /// The share of normal samples that the limit was set to flag; 0 if the user gave the limit.
    double falseAlarms = 0;

    bool operator==(const Alarm&) const = default;
};

struct Calibration {
    /// Divides the scores of classes.
    double temperature = 1;
    std::optional<Intervals> intervals;
    std::optional<Familiarity> familiarity;
    /// Boxes with a lower score are not given.
    double leastScore = 0.3;
    /// A forecast is just the last value, since the network did not show that it does better.
    bool repeatsLastValue = false;
    /// A forecast and its band stop at zero, as its series does.
    bool stopsAtZero = false;
    std::optional<Alarm> alarm;

    bool operator==(const Calibration&) const = default;
};

Json calibrationJson(const Calibration& calibration);
/// For a target of `width` values. Throws if it is damaged.
Calibration readCalibration(const Json& json, int64_t width);

}  // namespace espalier
