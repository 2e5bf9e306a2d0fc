// The usual figures of a regression. One that is not defined is NaN.
#pragma once

#include "core/tasks/task.h"

namespace espalier {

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

/// The share of true values that lie in their intervals, and the intervals' mean width. NaN if there are
/// none.
std::pair<double, double> coverageOf(const Outcomes& outcomes);

/// "Mean absolute error 0.49, R² 0.421." With several targets, it has the figures of each.
std::string fitText(const Outcomes& outcomes, const TargetSchema& target);

}  // namespace espalier
