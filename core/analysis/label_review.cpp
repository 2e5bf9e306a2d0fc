#include "core/analysis/label_review.h"

#include "core/analysis/matrices.h"
#include "core/base/error.h"
#include "core/samples/samples.h"

namespace espalier {
namespace {

/// In the basis of its own eigenvectors, where each penalty costs one product. All classes weigh the same, or
/// the one that has been labelled most would be suggested for everything.
class RidgeFit {
public:
    RidgeFit(Array features, const Rows& labelled, const Rows& labels, int64_t classes)
        : labelled_(labelled), labels_(labels), weights_(classes), shares_(classes) {
        for (const int32_t label : labels) ++weights_[label];
        const auto present = static_cast<float>(classes - std::ranges::count(weights_, 0.F));
        for (int64_t label = 0; label < classes; ++label) {
            if (weights_[label] == 0) continue;
            weights_[label] = static_cast<float>(labels.size()) / present / weights_[label];
            shares_[label] = 1 / present;
        }
        const auto weighted = [&](const Array& all, float power) {
            Array rows = rowsOf(all, labelled);
            for (int64_t index = 0; index < rows.shape[0]; ++index) {
                const float factor = std::pow(weights_[labels[index]], power);
                for (float& value : rowOf(rows, index)) value *= factor;
            }
            return rows;
        };
        subtractFromRows(features, columnMeansOf(weighted(features, 1)));
        const Array learnt = weighted(features, 0.5F);
        const Eigenpairs pairs = eigenpairsOf(matrixProduct(learnt, learnt, {.transposeLeft = true}));
        variances_ = pairs.values;
        rotated_ = matrixProduct(features, pairs.vectors, {.transposeRight = true});
        sums_ = {{classes, rotated_.shape[1]}, std::vector<float>(classes * rotated_.shape[1])};
        const Array added = weighted(rotated_, 1);
        for (int64_t index = 0; index < added.shape[0]; ++index) {
            const std::span<float> sum = rowOf(sums_, labels[index]);
            std::ranges::transform(sum, rowOf(added, index), sum.begin(), std::plus());
        }
    }

    /// [pictures, classes], near 1 for a picture's class and near 0 for the others.
    Array scores(double penalty) const {
        Array weights = sums_;
        for (size_t index = 0; index < weights.values.size(); ++index)
            weights.values[index] /= static_cast<float>(variances_[index % variances_.size()] + penalty);
        Array all = matrixProduct(rotated_, weights, {.transposeRight = true});
        for (int64_t row = 0; row < all.shape[0]; ++row)
            std::ranges::transform(rowOf(all, row), shares_, rowOf(all, row).begin(), std::plus());
        for (size_t index = 0; index < labelled_.size(); ++index) {
            double leverage = 1 / static_cast<double>(labelled_.size());
            for (size_t axis = 0; const float value : rowOf(rotated_, labelled_[index]))
                leverage += value * value / (variances_[axis++] + penalty);
            leverage *= weights_[labels_[index]];
            for (int32_t label = 0; float& score : rowOf(all, labelled_[index]))
                score =
                    static_cast<float>((score - (label++ == labels_[index] ? leverage : 0)) / (1 - leverage));
        }
        return all;
    }

private:
    const Rows &labelled_, &labels_;
    /// By class.
    std::vector<float> weights_, shares_;
    Numbers variances_;
    Array rotated_, sums_;
};

Numbers chancesOf(std::span<const float> scores, double sharpness) {
    const float best = std::ranges::max(scores);
    Numbers chances(scores.size());
    std::ranges::transform(scores, chances.begin(),
                           [&](float score) { return std::exp(sharpness * (score - best)); });
    const double total = std::accumulate(chances.begin(), chances.end(), 0.0);
    for (double& chance : chances) chance /= total;
    return chances;
}

}  // namespace

std::vector<LabelOpinion> opinionsOn(const Array& features, const Rows& labels) {
    constexpr int64_t kMostScores = 100'000'000, kEnoughForAClass = 5;
    Rows labelled = allRows(static_cast<int32_t>(labels.size()));
    std::erase_if(labelled, [&](int32_t row) { return labels[row] < 0; });
    const Rows given = permuted(labels, labelled);
    const std::set present(given.begin(), given.end());
    std::vector<LabelOpinion> opinions(labels.size());
    for (const int32_t row : labelled) opinions[row].chanceOfLabel = 1;
    if (present.size() < 2) return opinions;
    const int64_t classes = *present.rbegin() + 1;
    if (classes * std::ssize(labels) > kMostScores)
        throw Error("there are too many pictures and classes to review their labels.");

    const RidgeFit fit(features, labelled, given, classes);
    double penalty = 1, sharpness = 8;
    if (std::ssize(labelled) >= kEnoughForAClass * std::ssize(present)) {
        double least = HUGE_VAL;
        for (const double triedPenalty : {0.3, 1.0, 3.0}) {
            const Array scores = rowsOf(fit.scores(triedPenalty), labelled);
            for (const double triedSharpness : {3.0, 4.5, 6.0, 8.0, 11.0, 15.0}) {
                double loss = 0;
                for (int64_t index = 0; index < std::ssize(given); ++index)
                    loss -= std::log(chancesOf(rowOf(scores, index), triedSharpness)[given[index]] + 1e-9);
                if (loss < least)
                    std::tie(least, penalty, sharpness) = std::tuple(loss, triedPenalty, triedSharpness);
            }
        }
    }
    const Array scores = fit.scores(penalty);
    for (int64_t row = 0; row < std::ssize(labels); ++row) {
        const Numbers chances = chancesOf(rowOf(scores, row), sharpness);
        LabelOpinion& opinion = opinions[row];
        opinion.suggestion = std::ranges::max(present, {}, [&](int32_t label) { return chances[label]; });
        opinion.chanceOfSuggestion = chances[opinion.suggestion];
        if (labels[row] >= 0) opinion.chanceOfLabel = chances[labels[row]];
    }
    return opinions;
}

Rows likelyWrongFirst(const std::vector<LabelOpinion>& opinions) {
    Rows order = allRows(static_cast<int32_t>(opinions.size()));
    std::erase_if(order, [&](int32_t index) { return std::isnan(opinions[index].chanceOfLabel); });
    std::ranges::stable_sort(order, {}, [&](int32_t index) { return opinions[index].chanceOfLabel; });
    return order;
}

Rows leastSureFirst(const std::vector<LabelOpinion>& opinions) {
    Rows order = allRows(static_cast<int32_t>(opinions.size()));
    std::erase_if(order, [&](int32_t index) { return !std::isnan(opinions[index].chanceOfLabel); });
    std::ranges::stable_sort(order, {}, [&](int32_t index) { return opinions[index].chanceOfSuggestion; });
    return order;
}

}  // namespace espalier
