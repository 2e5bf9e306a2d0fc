// Means and their 95% intervals.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "core/base/types.h"

namespace espalier {

/// 95% of a normal distribution lies within this many deviations of its mean.
constexpr double kDeviations = 1.959964;

/// The same for Student's t.
double studentQuantile(double degrees);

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

/// NaN if there is no whole.
inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace espalier
