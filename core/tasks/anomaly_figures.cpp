#include "core/tasks/anomaly_figures.h"

#include <algorithm>
#include <cmath>

namespace espalier {
namespace {

/// For each labelled sample, the share of the other kind that it is rightly ranked against.
Numbers placementsOf(std::span<const double> scores, const Outcomes& outcomes) {
    std::array<Numbers, 2> sorted;
    for (size_t index = 0; index < scores.size(); ++index) {
        if (outcomes.truth[index] != Fault::kUnknown)
            sorted[outcomes.truth[index] == Fault::kPresent ? 1 : 0].push_back(scores[index]);
    }
    std::ranges::for_each(sorted, std::ranges::sort);
    Numbers placements(scores.size());
    for (size_t index = 0; index < scores.size(); ++index) {
        const bool isFault = outcomes.truth[index] == Fault::kPresent;
        const Numbers& others = sorted[isFault ? 0 : 1];
        const auto equal = std::ranges::equal_range(others, scores[index]);
        const double below =
            ratio(static_cast<double>(equal.begin() - others.begin()) + static_cast<double>(equal.size()) / 2,
                  static_cast<double>(others.size()));
        placements[index] = isFault ? below : 1 - below;
    }
    return placements;
}

Estimate estimateOf(const Numbers& placements, const Outcomes& outcomes) {
    if (!hasBothKinds(outcomes)) return {NAN, NAN, NAN};
    double value = 0, variance = 0;
    for (const double kind : {Fault::kNone, Fault::kPresent}) {
        Numbers own;
        Rows groups;
        for (size_t index = 0; index < placements.size(); ++index) {
            if (outcomes.truth[index] != kind) continue;
            own.push_back(placements[index]);
            if (!outcomes.groups.empty()) groups.push_back(outcomes.groups[index]);
        }
        const Mean mean(own, {}, groups);
        value = mean.value;
        variance += mean.variance;
    }
    const double margin = kDeviations * std::sqrt(variance);
    return {value, value - margin, value + margin};
}

}  // namespace

bool hasBothKinds(const Outcomes& outcomes) {
    return std::ranges::count(outcomes.truth, Fault::kNone) > 0 &&
           std::ranges::count(outcomes.truth, Fault::kPresent) > 0;
}

Estimate rocAreaOf(std::span<const double> scores, const Outcomes& outcomes) {
    const auto [value, low, high] = estimateOf(placementsOf(scores, outcomes), outcomes);
    return {value, std::max(low, 0.0), std::min(high, 1.0)};
}

Estimate leadInRocArea(std::span<const double> scores, std::span<const double> others,
                       const Outcomes& outcomes) {
    Numbers leads = placementsOf(scores, outcomes);
    std::ranges::transform(leads, placementsOf(others, outcomes), leads.begin(), std::minus());
    return estimateOf(leads, outcomes);
}

AlarmFigures figuresAtLimit(std::span<const double> scores, double limit, const Outcomes& outcomes) {
    double found = 0, wrong = 0, flagged = 0;
    for (size_t index = 0; index < scores.size(); ++index) {
        if (scores[index] <= limit) continue;
        ++flagged;
        found += outcomes.truth[index] == Fault::kPresent ? 1 : 0;
        wrong += outcomes.truth[index] == Fault::kNone ? 1 : 0;
    }
    const auto faults = static_cast<double>(std::ranges::count(outcomes.truth, Fault::kPresent));
    return {.flagged = std::llround(flagged),
            .precision = ratio(found, found + wrong),
            .recall = ratio(found, faults),
            .f1 = ratio(2 * found, found + wrong + faults),
            .falseAlarms = ratio(flagged - found, static_cast<double>(scores.size()) - faults)};
}

}  // namespace espalier
