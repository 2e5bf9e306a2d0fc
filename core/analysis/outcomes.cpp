#include "core/analysis/outcomes.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/scene_outcomes.h"
#include "core/layers/layer.h"
#include "core/model/running.h"
#include "core/project/network/lowering.h"
#include "core/project/network/outputs.h"
#include "core/tasks/statistics.h"

namespace espalier {
namespace {

constexpr const char* kScores = "scores";
constexpr const char* kTruth = "truth";
constexpr const char* kReach = "reach";

/// Softmax and units are left to the host, in double precision.
Program scoringProgram(const Project& project, const Schema& schema) {
    LoweredNetwork network = lowerNetwork(project, schema, Mode::Inference);
    network.requireSound();
    network.program.outputs[kScores] = network.head().output;
    network.program.outputs[kTruth] = cast(network.head().truth);
    if (schema.target.calibration.intervals)
        network.program.outputs[kReach] = reachOf(network.head(), schema);
    return std::move(network.program);
}

void addIntervals(Outcomes& outcomes, const std::vector<float>& scores, const std::vector<float>& reaches,
                  const TargetSchema& target) {
    const double least =
        target.task->objectionTo(-1).empty() && !target.calibration.stopsAtZero ? -HUGE_VAL : 0;
    for (size_t cell = 0; cell < scores.size(); ++cell) {
        const auto unscaled = [&](double learnt) {
            return target.units().empty() ? learnt
                                          : target.columns[cell % target.columns.size()].unscaled(learnt);
        };
        outcomes.low.push_back(std::max(least, unscaled(scores[cell] - reaches[cell])));
        outcomes.high.push_back(unscaled(scores[cell] + reaches[cell]));
    }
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
    const LoweredNetwork network = lowerNetwork(model.project, model.schema, Mode::Inference);
    return !network.heads.empty() && network.head().truth;
}

Outcomes outcomesOf(const Model& model, const Samples& samples, const Rows& rows, const Device& device,
                    const std::vector<double>& constant, const OnProgress& onProgress) {
    if (model.schema.target.scene) return sceneOutcomesOf(model, samples, rows, device, onProgress);
    Outcomes outcomes{.rows = rows, .groups = groupsOf(samples, rows)};
    const TargetSchema& target = model.schema.target;
    runModel(
        model, scoringProgram, samples, rows, device,
        [&](Executable& executable, size_t done) {
            const std::vector<float> scores = executable.output(kScores).values;
            const std::vector<float> truth = executable.output(kTruth).values;
            const size_t count = done - outcomes.errors.size();
            outcomes.width = static_cast<int64_t>(scores.size() / count);
            for (size_t index = 0; index < count; ++index) {
                const auto own = [&](const std::vector<float>& all) {
                    return std::span(all).subspan(index * all.size() / count, all.size() / count);
                };
                target.task->addOutcome(outcomes, {own(scores), own(truth), model.threshold, constant},
                                        target);
            }
            if (target.calibration.intervals)
                addIntervals(outcomes, scores, executable.output(kReach).values, target);
            if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
        },
        onProgress);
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

Lead leadOf(const Outcomes& own, const Outcomes& other) {
    Numbers leads = other.errors;
    std::ranges::transform(leads, own.errors, leads.begin(), std::minus());
    const Mean lead(leads, {}, own.groups);
    return lead.value > lead.margin()    ? Lead::Ahead
           : lead.value < -lead.margin() ? Lead::Behind
                                         : Lead::WithinNoise;
}

std::vector<int32_t> worstFirst(const Outcomes& outcomes) {
    std::vector<int32_t> indices = allRows(static_cast<int32_t>(outcomes.rows.size()));
    std::ranges::stable_sort(indices, std::greater(), [&](int32_t index) {
        return outcomes.errors[index] - (outcomes.chanceOfLabel.empty() ? 0 : outcomes.chanceOfLabel[index]);
    });
    return indices;
}

}  // namespace espalier
