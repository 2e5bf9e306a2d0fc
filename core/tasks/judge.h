// How a task sets a model beside simple rivals, on held-out samples.
#pragma once

#include "core/tasks/outcomes.h"
#include "core/tasks/statistics.h"

namespace espalier {

/// One model's errors, sample by sample: as they are scored, and as the verdict weighs them.
struct SampleErrors {
    Numbers scored, judged;
};

struct Standing {
    /// In the task's first metric.
    Estimate score;
    /// In the measure that the verdict goes by.
    Estimate leading;
    /// Further figures, by their keys in JSON.
    std::vector<std::pair<std::string, double>> more;
};

/// What a verdict goes by. It is the task's first metric, unless that would mislead.
struct Measure {
    std::string title;
    /// Why it is not the metric, as a sentence. Empty if it is.
    std::string reason;
    /// It is a ratio to the truth, and is written with a "×".
    bool isFactor = false;
    /// Each class counts alike.
    bool weighsClasses = false;
    /// The metric mixes units, and so is not shown at all.
    bool replacesMetric = false;
    /// It is a share or an area under a curve, and has nothing to do with the metric.
    bool isShare = false;
};

class Judge {
public:
    virtual ~Judge() = default;

    virtual Measure measure() const = 0;
    /// `training` are the same model's outcomes on training samples.
    virtual SampleErrors errorsOf(const Outcomes& outcomes, const Outcomes& training) const = 0;
    /// The baseline of always giving the same answer.
    virtual SampleErrors errorsOfConstant() const = 0;
    /// The baseline of repeating earlier targets. `learnt` has one for each held-out sample, as the network
    /// learns it, or NaN where there is none and the constant must serve.
    virtual SampleErrors errorsOfRepeating(std::span<const float> learnt) const = 0;
    virtual Standing standingOf(const SampleErrors& errors, const Outcomes& outcomes) const = 0;
    /// Of judged errors, or of their differences.
    virtual Mean meanOf(const Numbers& errors, const Outcomes& outcomes) const {
        return Mean(errors, {}, outcomes.groups);
    }
    /// What to add to the variance of a lead, where the samples themselves show too little of it.
    virtual double hiddenVariance() const { return 0; }
    /// A smaller gap between the errors on training and held-out samples is no overfitting.
    virtual double harmlessGap() const { return 0; }
};

}  // namespace espalier
