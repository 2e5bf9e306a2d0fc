// Whether a model is any good: its score on held-out samples, beside those of two simple models.
#pragma once

#include "core/analysis/metrics.h"
#include "core/data/dataset.h"
#include "core/layers/wording.h"

namespace espalier {

struct Standing {
    /// The accuracy, or the RMSE.
    Estimate score;
    /// For classes.
    Estimate balancedAccuracy;

    explicit Standing(std::span<const double> errors, std::span<const int32_t> labels);
};

struct Verdict {
    /// "No better" means that the samples do not show it to be better, with 97.5% confidence.
    enum class Finding { NoBetterThanConstant, NoBetterThanLinear, Better };

    Finding finding;
    /// It does far better on its training samples.
    bool overfits;
    /// Some class has under a quarter of the commonest one's samples, so it goes by balanced accuracy.
    bool hasRareClasses;
    Standing network, onTraining, constant;
    std::optional<Standing> linear;
    bool trailsLinear = false;

    /// That which it goes by.
    const Estimate& leading(const Standing& standing) const {
        return hasRareClasses ? standing.balancedAccuracy : standing.score;
    }
    /// The network and its rivals, under their names.
    std::vector<std::pair<std::string, Standing>> standings() const;
    /// Those with their intervals, under a row of headings.
    TextRows table(const Schema& schema) const;
    const char* findingName() const;
    std::string headline() const;
    std::string explanation(const Schema& schema) const;
};

struct Assessment {
    Outcomes outcomes;
    Verdict verdict;
};

/// `part` is the validation or the test set. Throws if it is empty, or unless canBeJudged().
Assessment assess(const Model& model, const Dataset& dataset, Part part, const Device& device,
                  const OnProgress& onProgress = {});

}  // namespace espalier
