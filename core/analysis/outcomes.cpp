#include "core/analysis/outcomes.h"

#include <algorithm>
#include <cmath>

#include "core/layers/layer.h"
#include "core/model/running.h"
#include "core/project/lowering.h"

namespace espalier {
namespace {

constexpr const char* kScores = "scores";
constexpr const char* kTruth = "truth";

/// Softmax and units are left to the host, in double precision.
Program scoringProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    network.program.outputs[kScores] = network.output;
    if (!schema.target.isClass()) network.program.outputs[kTruth] = network.truth;
    return std::move(network.program);
}

void addClass(Outcomes& outcomes, const Model& model, std::span<const float> scores, int32_t label) {
    const auto best = std::ranges::max_element(scores);
    const auto share = [&](float score) { return std::exp(static_cast<double>(score) - *best); };
    double total = 0;
    for (const float score : scores) total += share(score);
    if (std::isnan(total)) throw Error("the model gives no number for some samples, so it cannot be scored.");
    outcomes.labels.push_back(label);
    outcomes.chosen.push_back(
        model.threshold ? model.choose<double>(std::array{share(scores[0]) / total, share(scores[1]) / total})
                        : model.choose(scores));
    outcomes.errors.push_back(outcomes.chosen.back() == label ? 0 : 1);
    outcomes.chanceOfLabel.push_back(share(scores[label]) / total);
    outcomes.chanceOfChosen.push_back(share(scores[outcomes.chosen.back()]) / total);
    if (outcomes.width > Outcomes::kWidestKept) return;
    for (const float score : scores) outcomes.predicted.push_back(share(score) / total);
}

void addNumbers(Outcomes& outcomes, std::span<const float> scores, std::span<const float> wanted,
                const TargetSchema& target, const std::vector<double>& constant) {
    const auto count = static_cast<double>(outcomes.errors.size() + 1),
               width = static_cast<double>(outcomes.width);
    for (std::vector<double>* sums : {&outcomes.means, &outcomes.spreads, &outcomes.misses})
        sums->resize(scores.size());
    double squares = 0, sizes = 0, ofConstant = 0;
    for (size_t place = 0; place < scores.size(); ++place) {
        const auto inUnit = [&](double value) {
            if (!target.used || target.columns.empty()) return value;
            return target.columns[place % target.columns.size()].unscaled(value);
        };
        const double predicted = inUnit(scores[place]), truth = inUnit(wanted[place]),
                     miss = predicted - truth;
        squares += miss * miss;
        sizes += std::abs(miss);
        if (!constant.empty()) ofConstant += std::pow(constant[place] - truth, 2);
        const double step = truth - outcomes.means[place];
        outcomes.means[place] += step / count;
        outcomes.spreads[place] += step * (truth - outcomes.means[place]);
        outcomes.misses[place] += miss * miss;
        if (outcomes.width > Outcomes::kWidestKept) continue;
        outcomes.predicted.push_back(predicted);
        outcomes.truth.push_back(truth);
    }
    if (!std::isfinite(squares))
        throw Error("the model gives no number for some samples, so it cannot be scored.");
    outcomes.errors.push_back(squares / width);
    outcomes.errorsOfConstant.push_back(ofConstant / width);
    outcomes.meanAbsoluteError += (sizes / width - outcomes.meanAbsoluteError) / count;
}

int32_t labelOf(const Field& labels, int32_t row) {
    if (const auto* stored = std::get_if<Field::Indices>(&labels.values)) return (*stored)[row];
    int32_t label = 0;
    std::get<Field::Decoder<int32_t>>(labels.values)(row, {&label, 1});
    return label;
}

std::vector<int32_t> groupsOf(const Samples& samples, const Rows& rows) {
    const Rows& ranks = samples.timeline.ranks;
    if (ranks.empty()) return samples.groups.empty() ? Rows() : permuted(samples.groups, rows);
    // Few and long, since errors that last for weeks are common.
    const int64_t count = std::ssize(rows), stretches = std::max<int64_t>(8, std::lround(std::cbrt(count)));
    Rows order = allRows(static_cast<int32_t>(count)), groups(count);
    std::ranges::sort(order, {}, [&](int32_t index) { return ranks[rows[index]]; });
    for (int64_t rank = 0; rank < count; ++rank)
        groups[order[rank]] = static_cast<int32_t>(rank * stretches / count);
    return groups;
}

}  // namespace

bool canBeJudged(const Model& model) {
    return static_cast<bool>(lowerNetwork(model.project, model.schema, Mode::Inference).truth);
}

Outcomes outcomesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                    const std::vector<double>& constant, const OnProgress& onProgress) {
    Outcomes outcomes{.rows = rows, .groups = groupsOf(samples, rows)};
    const TargetSchema& target = model.schema.target;
    runModel(model, scoringProgram, samples, rows, device, [&](Executable& executable, size_t done) {
        const std::vector<float> scores = executable.output(kScores).values;
        const std::vector<float> truth =
            target.isClass() ? std::vector<float>() : executable.output(kTruth).values;
        const size_t first = outcomes.errors.size(), width = scores.size() / (done - first);
        outcomes.width = static_cast<int64_t>(width);
        for (size_t place = 0; first + place < done; ++place) {
            const auto own = [&](const std::vector<float>& all) {
                return std::span(all).subspan(place * width, width);
            };
            if (target.isClass()) {
                addClass(outcomes, model, own(scores),
                         labelOf(samples.field(kTargetField), rows[first + place]));
            } else {
                addNumbers(outcomes, own(scores), own(truth), target, constant);
            }
        }
        if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
    });
    return outcomes;
}

Reconstructions reconstruct(const Model& model, const Samples& samples, const Rows& rows,
                            const Device& device) {
    Reconstructions found;
    runModel(model, scoringProgram, samples, rows, device, [&](Executable& executable, size_t) {
        std::ranges::copy(executable.output(kTruth).values, std::back_inserter(found.wanted));
        std::ranges::copy(executable.output(kScores).values, std::back_inserter(found.made));
    });
    return found;
}

std::vector<int32_t> worstFirst(const Outcomes& outcomes) {
    std::vector<int32_t> places = allRows(static_cast<int32_t>(outcomes.rows.size()));
    std::ranges::stable_sort(places, std::greater(), [&](int32_t place) {
        return outcomes.errors[place] - (outcomes.areClasses() ? outcomes.chanceOfLabel[place] : 0);
    });
    return places;
}

}  // namespace espalier
