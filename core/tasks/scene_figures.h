// The usual figures of masks and boxes. One that is not defined is NaN.
#pragma once

#include <functional>

#include "core/tasks/outcomes.h"
#include "core/tasks/statistics.h"

namespace espalier {

/// By class. Pixels that the truth ignores do not count.
std::vector<SceneOutcome::Overlap> overlapsOf(const ClassMask& truth, const ClassMask& predicted,
                                              int64_t classes);
/// Over the pixels of these pictures together.
std::vector<SceneOutcome::Overlap> pooledOverlaps(const Outcomes& outcomes, const Rows& indices);
inline double diceOf(const SceneOutcome::Overlap& pixels) {
    return ratio(2 * pixels.both, pixels.truth + pixels.predicted);
}
inline double iouOf(const SceneOutcome::Overlap& pixels) {
    return ratio(pixels.both, pixels.truth + pixels.predicted - pixels.both);
}
/// Over the classes that occur or are predicted.
double meanOverClasses(std::span<const SceneOutcome::Overlap> overlaps,
                       double (*figure)(const SceneOutcome::Overlap&));

/// By class: its pixels, and its patches, in which pixels may touch at a corner.
struct ClassExtent {
    int64_t area = 0, objects = 0;
};
std::vector<ClassExtent> extentsOf(const ClassMask& mask, int64_t classes);

/// Sorts the found boxes. Each then takes the free true box of its class that it overlaps most, as in COCO.
void matchBoxes(SceneOutcome& scene);
/// By class, as in COCO at an overlap of a half, of the boxes that score above `leastScore`.
Numbers averagePrecisions(const Outcomes& outcomes, const Rows& indices, double leastScore = 0);
/// Passes over NaN.
double meanOfDefined(const Numbers& values);

struct BoxCounts {
    int64_t truth = 0, found = 0, right = 0;

    int64_t misses() const { return truth - right; }
    int64_t falseAlarms() const { return found - right; }
};
/// Of one class, or with -1 of all.
BoxCounts countBoxes(const SceneOutcome& scene, double leastScore, int32_t label = -1);
/// The score above which the boxes have the best F1. None if no box is right.
std::optional<double> bestLeastScore(const Outcomes& outcomes);

/// Indices for all of the outcomes' rows.
Rows allOutcomes(const Outcomes& outcomes);
/// A figure from 0 to 1, with the interval that resampling the pictures gives.
Estimate resampled(const Outcomes& outcomes, const std::function<double(const Rows& indices)>& figure);

}  // namespace espalier
