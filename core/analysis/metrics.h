// The usual figures of classification and regression. One that is not defined is NaN.
#pragma once

#include <cmath>

#include "core/analysis/outcomes.h"

namespace espalier {

/// 95% of a normal distribution lies within this many deviations of its mean.
constexpr double kDeviations = 1.959964;

/// A figure with its 95% interval.
struct Estimate {
    double value = 0, low = 0, high = 0;
};

/// The mean of some values and its variance. With labels, each class counts alike, however many samples it
/// has. Values of one group are not taken to be independent; a negative group is none.
struct Mean {
    double value = 0, variance = 0;
    /// How many equally weighted, independent samples would be as certain.
    double samples = 0;
    /// The standard errors that a 95% interval reaches. They are more where groups are few.
    double deviations = kDeviations;

    explicit Mean(std::span<const double> values, std::span<const int32_t> labels = {},
                  std::span<const int32_t> groups = {});
    double margin() const { return deviations * std::sqrt(variance); }
};

/// With labels, it is the balanced accuracy: the mean of the classes' recalls.
Estimate accuracyOf(std::span<const double> errors, std::span<const int32_t> labels = {},
                    std::span<const int32_t> groups = {});
Estimate rmseOf(std::span<const double> errors, std::span<const int32_t> groups = {});

/// Of one of several targets, in its own unit.
struct TargetFigures {
    Estimate rmse;
    double meanAbsoluteError, rSquared;
};
/// Empty unless the outcomes are of numbers, and were kept.
std::vector<TargetFigures> figuresByTarget(const Outcomes& outcomes);
/// The mean over the target's values, less those that never vary. Very many, such as pixels, are pooled
/// instead.
double rSquaredOf(const Outcomes& outcomes);

/// "Mean absolute error 0.49, R² 0.421." With several targets, it has the figures of each.
std::string fitText(const Outcomes& outcomes, const Schema& schema);

/// By true class and then predicted class. Empty cells are left out.
using Confusion = std::map<std::pair<int32_t, int32_t>, int64_t>;
Confusion confusionOf(const Outcomes& outcomes);

struct ClassFigures {
    int64_t samples = 0;
    double precision, recall;
};
std::vector<ClassFigures> figuresByClass(const Outcomes& outcomes);

/// One class against all others, as the threshold on its probability falls.
struct Ranking {
    struct Point {
        double threshold, falsePositiveRate, recall, precision;
    };
    /// Empty unless there are samples of both kinds and the probabilities were kept.
    std::vector<Point> points;
    double rocArea, averagePrecision;
};
Ranking rankingOf(const Outcomes& outcomes, int32_t label);

/// For two classes: the threshold on the second that gives the best mean of their recalls.
double balancedThreshold(const Outcomes& outcomes);
std::string thresholdText(const Schema& schema, double threshold);

}  // namespace espalier
