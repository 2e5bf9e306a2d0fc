// Whether a model is any good: its score on held-out samples, beside those of simple models.
#pragma once

#include "core/analysis/outcomes.h"
#include "core/base/text.h"
#include "core/data/dataset.h"

namespace espalier {

/// It does not depend on a model's threshold, which trades one kind of mistake for another.
struct Verdict {
    /// "No better" means that the samples do not show it to be better, with 97.5% confidence.
    enum class Finding {
        NoBetterThanConstant,
        NoBetterThanLastValue,
        NoBetterThanSeasonal,
        NoBetterThanColour,
        NoBetterThanUnchanged,
        NoBetterThanLinear,
        Better,
        // For anomalies.
        NoBetterThanPca,
        Unlabelled
    };

    Finding finding = Finding::Better;
    Measure measure;
    /// It does far better on its training samples.
    bool overfits = false;
    Standing network, onTraining, constant;
    std::optional<Standing> linear, trees, lastValue, seasonal;
    /// For masks, each pixel by its colour; for a picture as the target, the input itself.
    std::optional<Standing> colour, unchanged;
    /// For anomalies.
    std::optional<Standing> pca;
    /// In rows.
    int64_t season = 0;
    /// What is clearly ahead of the network, as in "The linear model"; empty if nothing is.
    std::string ahead;
    /// The linear model scores better than it, perhaps only by chance.
    bool linearWins = false;
    /// It is clearly ahead of boosted trees, which play no part in the finding.
    bool beatsTrees = false;
    /// It scores better than the rival that the finding names, though not surely.
    bool leadsWithinChance = false;
    /// How many groups the samples come from, if they are few.
    int64_t fewGroups = 0;
    bool hasThreshold = false;
    /// Too few scenes are held out for a score to say much.
    bool lacksPictures = false;

    /// The network and its rivals, under their names.
    std::vector<std::pair<std::string, Standing>> standings() const;
    /// Those with their intervals, under a row of headings.
    TextRows table(const Schema& schema) const;

    /// A value of its measure.
    std::string figure(double value, const Schema& schema) const;
    const char* findingName() const;
    std::string headline() const;
    std::string explanation(const Schema& schema) const;
};

/// A network's own outcomes, which need not wait for its rivals.
struct OwnOutcomes {
    Outcomes held;
    /// On some of its training samples.
    Outcomes training;
};

/// `part` is the validation or the test set. Throws if it is empty, or unless canBeJudged().
OwnOutcomes ownOutcomes(const Model& model, const Dataset& dataset, Part part, const Device& device,
                        const OnProgress& onProgress = {});
/// It fits a linear model and boosted trees, which takes a while.
Verdict verdictOn(const OwnOutcomes& outcomes, const Model& model, const Dataset& dataset, Part part,
                  const Device& device, const OnProgress& onProgress = {});

struct Assessment {
    Outcomes outcomes;
    Verdict verdict;
};

/// Both of those.
Assessment assess(const Model& model, const Dataset& dataset, Part part, const Device& device,
                  const OnProgress& onProgress = {});

}  // namespace espalier
