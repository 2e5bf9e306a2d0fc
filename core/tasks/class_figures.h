// The usual figures of a classification. One that is not defined is NaN.
#pragma once

#include <map>

#include "core/tasks/task.h"

namespace espalier {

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
std::string thresholdText(const TargetSchema& target, double threshold);

}  // namespace espalier
