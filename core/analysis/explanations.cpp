#include "core/analysis/explanations.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/column_shares.h"
#include "core/analysis/outcomes.h"
#include "core/analysis/recording_maps.h"
#include "core/analysis/shuffled_columns.h"
#include "core/analysis/some_rows.h"
#include "core/base/moments.h"
#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/graph/ops.h"

namespace espalier {
namespace {

constexpr int64_t kMostRows = 2000, kShuffles = 5, kMostIndices = 4'000'000;

std::vector<Importance> blameForTheStrangest(const Model& model, const Dataset& dataset, const Device& device,
                                             const OnProgress& onProgress) {
    constexpr size_t kStrangest = 20;
    const Outcomes outcomes =
        outcomesOf(model, dataset.samples, someValidationRows(dataset.binding.split, 100'000), device);
    Rows worst = worstFirst(outcomes);
    worst.resize(std::min(worst.size(), kStrangest));
    const std::vector<ColumnShares> rows =
        columnShares(model, dataset, dataset.samples, permuted(outcomes.rows, worst), {}, device, onProgress);
    std::vector<Importance> ranking;
    for (const InputVariable& variable : model.schema.inputs.front().variables()) {
        RunningMoments shares;
        for (const ColumnShares& row : rows) shares.add(row.shares[ranking.size()]);
        ranking.push_back({variable.name, shares.moments().mean, shares.moments().deviation});
    }
    std::ranges::stable_sort(ranking, std::greater(), &Importance::cost);
    return ranking;
}

}  // namespace

bool hasColumns(const Schema& schema) {
    return schema.inputs.size() == 1 && schema.inputs.front().variables().size() > (schema.hasText() ? 1 : 0);
}

int64_t indicesOfTexts(const Schema& schema) {
    int64_t indices = 0;
    for (const ColumnSchema& column : textsOf(schema.inputs.front()))
        indices += column.text->mostTokens + column.text->mostWords;
    return indices;
}

std::vector<Importance> permutationImportance(const Model& model, const Dataset& dataset,
                                              const Device& device, const OnProgress& onProgress,
                                              std::optional<size_t> value) {
    if (model.schema.inputs.front().traits().isRecording)
        return channelShares(
            recordingMaps(model, dataset.samples, someValidationRows(dataset.binding.split, 300), device,
                          onProgress),
            model.schema);
    if (model.schema.target.isAnomaly()) return blameForTheStrangest(model, dataset, device, onProgress);
    if (!hasColumns(model.schema) || !model.schema.target.isUsed())
        throw Error("columns can be ranked only for a network that predicts a target from a table, or from "
                    "arrays with one axis.");
    if (dataset.binding.split.validation.empty())
        throw Error("this run has no validation set to rank the columns on.");
    const Samples rows =
        copyOf(dataset.samples,
               someValidationRows(
                   dataset.binding.split,
                   std::clamp<int64_t>(kMostIndices / (1 + indicesOfTexts(model.schema)), 200, kMostRows)));
    // All the shuffles of a column go through the network at once.
    Rows donors;
    RandomSequence random(1);
    for (int64_t shuffle = 0; shuffle < kShuffles; ++shuffle) {
        Rows order = allRows(rows.count);
        random.shuffle(order);
        donors.insert(donors.end(), order.begin(), order.end());
    }
    std::unique_ptr<ShuffledColumns> columns = shuffledSums(model, rows, donors, device);
    if (!columns) columns = shuffledInputs(model, rows, donors, device);
    const auto badnessOf = [&](const Outcomes& outcomes, int64_t shuffle) {
        if (!value) return model.schema.task().badness(outcomes, shuffle * rows.count, rows.count);
        if (outcomes.truth.empty())
            throw Error(
                "the ranking is of all of this target's values together, so none can be chosen (--of).");
        double squares = 0;
        for (int64_t row = shuffle * rows.count; row < (shuffle + 1) * rows.count; ++row)
            squares += std::pow(outcomes.predicted[row * outcomes.width + *value] -
                                    outcomes.truth[row * outcomes.width + *value],
                                2);
        return std::sqrt(squares / rows.count);
    };
    const double usual = badnessOf(columns->outcomesWith({}), 0);

    const std::vector<InputVariable> variables = model.schema.inputs.front().variables();
    std::vector<Importance> ranking(variables.size());
    const size_t atOnce = columns->isParallel() ? 4 * device.resolved().threads : 1;
    for (size_t first = 0; first < variables.size(); first += atOnce) {
        if (onProgress) onProgress(static_cast<double>(first) / static_cast<double>(variables.size()));
        forEachInParallel(static_cast<int64_t>(std::min(atOnce, variables.size() - first)),
                          [&](int64_t index) {
                              const size_t variable = first + index;
                              const Outcomes outcomes = columns->outcomesWith(variable);
                              RunningMoments costs;
                              for (int64_t shuffle = 0; shuffle < kShuffles; ++shuffle)
                                  costs.add(badnessOf(outcomes, shuffle) - usual);
                              ranking[variable] = {variables[variable].name, costs.moments().mean,
                                                   costs.moments().deviation};
                          });
    }
    std::ranges::stable_sort(ranking, std::greater(), &Importance::cost);
    return ranking;
}

}  // namespace espalier
