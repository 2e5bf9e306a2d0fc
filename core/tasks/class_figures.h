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

/// One of a sample's several labels, as two classes: without it, and with it.
Outcomes outcomesOfLabel(const Outcomes& outcomes, int32_t label);

/// Whether one class's probabilities come true.
struct Reliability {
    struct Band {
        /// The mean probability of some samples that are alike in it, and the share of them that are of the
        /// class.
        double predicted, observed;
    };

    /// In rising order. Empty unless the probabilities were kept.
    std::vector<Band> bands;
    /// The mean gap between the two, over samples.
    double error = 0;
};

Reliability reliabilityOf(const Outcomes& outcomes, int32_t label);

/// Of predicting the second of two classes wrongly, and of failing to predict it.
struct Costs {
    double falseAlarm, miss;

    /// Throws unless both are above 0.
    void check() const;
    /// The best threshold for probabilities that are true.
    double breakEven() const { return falseAlarm / (falseAlarm + miss); }
    /// For each sample, at that point of the ranking. `share` of the samples are of the second class.
    double meanAt(const Ranking::Point& point, double share) const {
        return falseAlarm * point.falsePositiveRate * (1 - share) + miss * (1 - point.recall) * share;
    }
    /// For each sample, of the classes that were chosen.
    double meanOf(const Outcomes& outcomes) const;
    bool operator==(const Costs&) const = default;
};

/// For two classes: the threshold on the second that costs least.
double cheapestThreshold(const Outcomes& outcomes, const Costs& costs);

/// For two classes: the threshold on the second that gives the best mean of their recalls.
double balancedThreshold(const Outcomes& outcomes);
std::string thresholdText(const TargetSchema& target, double threshold, const std::optional<Costs>& costs);

}  // namespace espalier
