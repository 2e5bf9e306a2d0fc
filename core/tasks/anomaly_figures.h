// How well scores tell anomalies from normal samples. A figure that is not defined is NaN.
#pragma once

#include "core/tasks/outcomes.h"
#include "core/tasks/statistics.h"

namespace espalier {

/// Whether there are labelled samples of both kinds.
bool hasBothKinds(const Outcomes& outcomes);
/// The ROC area of these scores, one for each outcome, with DeLong's interval.
Estimate rocAreaOf(std::span<const double> scores, const Outcomes& outcomes);
/// By how much the ROC area of `scores` is above that of `others`.
Estimate leadInRocArea(std::span<const double> scores, std::span<const double> others,
                       const Outcomes& outcomes);

struct AlarmFigures {
    int64_t flagged = 0;
    double precision, recall, f1;
    /// Among the samples that are not known to be anomalies.
    double falseAlarms;
};
AlarmFigures figuresAtLimit(std::span<const double> scores, double limit, const Outcomes& outcomes);

}  // namespace espalier
