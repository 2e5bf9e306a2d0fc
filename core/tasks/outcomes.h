// What a model predicts for each of some samples, beside the truth.
#pragma once

#include "core/base/types.h"
#include "core/tasks/scene.h"

namespace espalier {

/// What a label says of a sample, for the task of anomalies.
struct Fault {
    static constexpr float kUnknown = -1, kNone = 0, kPresent = 1;
};

/// For one picture, at its own size.
struct SceneOutcome {
    /// The pixels of one class.
    struct Overlap {
        double both = 0, truth = 0, predicted = 0;
    };

    Size2d size{};
    std::vector<Overlap> overlaps;

    /// The found boxes come in falling order of their scores, whatever the threshold.
    std::vector<BoundingBox> truth, found;
    /// For each of those, its index among the true ones, or -1.
    Rows matches;
};

/// Each list has an entry for each row, unless it says otherwise.
struct Outcomes {
    /// With more classes or target values than this, they are not kept one by one.
    static constexpr int64_t kWidestKept = 100;

    Rows rows;
    /// The number of classes, or of values in a target.
    int64_t width = 0;
    /// For classes, 1 where it is wrong; for numbers, the mean squared difference in the target's unit.
    std::vector<double> errors;
    /// `width` for each row, if those are kept: probabilities, or values in the target's unit.
    std::vector<double> predicted;

    /// Equal for rows that are not independent: of one group, or of one stretch of time. May be empty.
    std::vector<int32_t> groups;

    // For classes.
    std::vector<int32_t> labels, chosen;
    std::vector<double> chanceOfLabel, chanceOfChosen;

    // For numbers.
    /// Laid out as `predicted`. For anomalies it is a Fault, and the errors are the scores.
    std::vector<double> truth;
    double meanAbsoluteError = 0;
    /// For each of the target's values, over all rows: its mean, and the sums of squares of its spread and
    /// its error.
    std::vector<double> means, spreads, misses;
    /// As `errors`, for always predicting the `constant` that was given.
    std::vector<double> errorsOfConstant;
    /// Laid out as `predicted`, if the model has intervals.
    std::vector<double> low, high;

    // For scenes.
    std::vector<SceneOutcome> scenes;
};

}  // namespace espalier
