#include "core/analysis/familiarity.h"

#include "core/analysis/features.h"
#include "core/analysis/matrices.h"
#include "core/analysis/some_rows.h"
#include "core/base/moments.h"
#include "core/project/network/strangeness.h"

namespace espalier {
namespace {

/// An export holds the centres, so none may stand for a single picture.
constexpr int64_t kFewestInAGroup = 3;

/// By spherical k-means, of rows of length 1.
Array centresOf(const Array& rows, int64_t count) {
    Array centres = rowsOf(rows, someOf(allRows(static_cast<int32_t>(rows.shape[0])), count));
    for (int turn = 0; turn < 12; ++turn) {
        const Array cosines = matrixProduct(rows, centres, {.transposeRight = true});
        std::ranges::fill(centres.values, 0.F);
        Integers sizes(centres.shape[0]);
        for (int64_t row = 0; row < rows.shape[0]; ++row) {
            const std::span own = rowOf(cosines, row);
            const int64_t nearest = std::ranges::max_element(own) - own.begin();
            ++sizes[nearest];
            std::ranges::transform(rowOf(centres, nearest), rowOf(rows, row), rowOf(centres, nearest).begin(),
                                   std::plus());
        }
        Rows kept = allRows(static_cast<int32_t>(sizes.size()));
        std::erase_if(kept, [&](int32_t group) { return sizes[group] < kFewestInAGroup; });
        centres = rowsOf(centres, kept);
        normaliseRows(centres);
    }
    return centres;
}

bool isFinite(const Array& array) {
    return std::ranges::all_of(array.values, [](float value) { return std::isfinite(value); });
}

/// It leaves the familiarity without features if those are of no use.
void fitCentres(Familiarity& familiarity, const std::string& layer, Array features, int64_t classes) {
    if (!isFinite(features)) return;
    normaliseRows(features);
    Array centres = centresOf(features, std::min(std::clamp<int64_t>(2 * classes, 16, 256),
                                                 features.shape[0] / (2 * kFewestInAGroup)));
    float largest = 0;
    for (const float value : centres.values) largest = std::max(largest, std::abs(value));
    if (largest == 0) return;
    for (float& value : centres.values) value = std::round(value * 99 / largest) + 0.F;
    familiarity.layer = layer;
    familiarity.centres = std::move(centres);
}

void fitLevels(Familiarity& familiarity, Array levels) {
    // A statistic that never varied in training may still vary a little.
    constexpr double kLeastVariance = 1e-3;
    familiarity.usualLevels = columnMeansOf(levels);
    subtractFromRows(levels, familiarity.usualLevels);
    auto [sums, vectors] = eigenpairsOf(matrixProduct(levels, levels, {.transposeLeft = true}));
    for (int64_t index = 0; index < std::ssize(sums); ++index) {
        for (float& value : rowOf(vectors, index))
            value /= static_cast<float>(
                std::sqrt(sums[index] / static_cast<double>(levels.shape[0]) + kLeastVariance));
    }
    familiarity.whitening = std::move(vectors);
}

/// `parts` are the two kinds of strangeness, for pictures that played no part in the fit so far.
void fitLimit(Familiarity& familiarity, const Array& parts) {
    constexpr double kLeastDeviation = 0.01, kDeviationsOfFew = 2.4;
    constexpr size_t kEnoughForAQuantile = 200;
    std::array<RunningMoments, 2> spreads;
    for (size_t index = 0; const float value : parts.values) spreads[index++ % 2].add(value);
    Numbers totals(parts.shape[0], -HUGE_VAL);
    for (const int kind : {0, 1}) {
        const double mean = familiarity.means[kind] = spreads[kind].moments().mean;
        const double deviation = familiarity.deviations[kind] =
            spreads[kind].moments().deviation + kLeastDeviation;
        for (int64_t row = 0; row < parts.shape[0]; ++row)
            totals[row] = std::max(totals[row], (rowOf(parts, row)[kind] - mean) / deviation);
    }
    std::ranges::sort(totals, std::greater());
    // About one picture in 40 lies beyond it. Of few pictures, the strangest say less than their spread does.

    familiarity.limit = totals.size() >= kEnoughForAQuantile ? totals[totals.size() / 40] : kDeviationsOfFew;
}

}  // namespace

bool takesFamiliarity(const Model& model, const Split& split) {
    constexpr int64_t kFewestPictures = 20;
    return (model.schema.hasPictures() || model.schema.inputs.front().traits().sampleRate > 0) &&
           model.schema.target.isUsed() && !model.project.data.isDeclared() &&
           split.trainingSamples() >= kFewestPictures;
}

std::optional<Familiarity> fitFamiliarity(const Model& model, const Dataset& dataset, const Device& device) {
    constexpr int64_t kMostRows = 2000;
    constexpr size_t kFewestHeldOut = 30;

    const Split& split = dataset.binding.split;
    Rows learnt, heldOut = someOf(split.validation, kMostRows / 2);
    const bool lacksHeldOut = heldOut.size() < kFewestHeldOut;
    for (size_t index = 0; const int32_t row : someTrainingRows(split, kMostRows))
        (lacksHeldOut && index++ % 4 == 0 ? heldOut : learnt).push_back(row);

    const Array levels =
        valuesOf([&](const LoweredNetwork& network) { return levelStatisticsOf(network, model.schema); },
                 model, dataset.samples, someOf(learnt, kMostRows / 4), device);
    if (!isFinite(levels)) return {};
    Familiarity fitted;
    fitLevels(fitted, levels);
    if (const std::string layer = featureLayerOf(model.project, model.schema); !layer.empty())
        fitCentres(fitted, layer, featuresAt(layer, model, dataset.samples, learnt, device),
                   model.schema.target.width());

    const Array parts = valuesOf(
        [&](const LoweredNetwork& network) {
            const Strangeness strangeness = strangenessOf(network, model.schema, fitted);
            return concat({strangeness.ofFeatures, strangeness.ofLevels}, 1);
        },
        model, dataset.samples, heldOut, device);
    if (!isFinite(parts)) return {};
    fitLimit(fitted, parts);
    return fitted;
}

}  // namespace espalier
