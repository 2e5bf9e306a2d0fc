#include "core/tasks/scene_figures.h"

#include <map>
#include <numeric>
#include <ranges>

#include "core/base/random.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

struct Ranked {
    float score;
    bool isRight;
};

}  // namespace

std::vector<SceneOutcome::Overlap> overlapsOf(const ClassMask& truth, const ClassMask& predicted,
                                              int64_t classes) {
    Integers pairs(classes * classes);
    for (size_t pixel = 0; pixel < truth.classes.size(); ++pixel) {
        if (truth.classes[pixel] < classes)
            ++pairs[truth.classes[pixel] * classes + predicted.classes[pixel]];
    }
    std::vector<SceneOutcome::Overlap> overlaps(classes);
    for (int64_t pair = 0; pair < std::ssize(pairs); ++pair) {
        const auto count = static_cast<double>(pairs[pair]);
        overlaps[pair / classes].truth += count;
        overlaps[pair % classes].predicted += count;
        if (pair / classes == pair % classes) overlaps[pair % classes].both = count;
    }
    return overlaps;
}

std::vector<SceneOutcome::Overlap> pooledOverlaps(const Outcomes& outcomes, const Rows& indices) {
    std::vector<SceneOutcome::Overlap> all(outcomes.width);
    for (const int32_t index : indices) {
        for (auto total = all.begin();
             const auto& [both, truth, predicted] : outcomes.scenes[index].overlaps) {
            *total = {total->both + both, total->truth + truth, total->predicted + predicted};
            ++total;
        }
    }
    return all;
}

double meanOverClasses(std::span<const SceneOutcome::Overlap> overlaps,
                       double (*figure)(const SceneOutcome::Overlap&)) {
    Numbers figures(overlaps.size());
    std::ranges::transform(overlaps, figures.begin(), figure);
    return meanOfDefined(figures);
}

/// Runs of equal pixels are joined to those that they touch in the row above. Only two rows of runs are kept.
std::vector<ClassExtent> extentsOf(const ClassMask& mask, int64_t classes) {
    struct Run {
        int64_t begin, end;
        uint8_t label;
    };
    std::vector<ClassExtent> extents(classes);
    std::vector<Run> runs;
    // By run. A patch is led by its latest run, so that the leaders outlast the row above.
    Integers leaders;
    const auto leaderOf = [&](int64_t run) {
        while (leaders[run] != run) run = leaders[run] = leaders[leaders[run]];
        return run;
    };
    for (int64_t row = 0; row < mask.size[0]; ++row) {
        const uint8_t* line = &mask.classes[row * mask.size[1]];
        const int64_t above = std::ssize(runs);
        for (int64_t begin = 0, end = 0, first = 0; begin < mask.size[1]; begin = end) {
            const uint8_t label = line[begin];
            while (end < mask.size[1] && line[end] == label) ++end;
            if (label >= classes) continue;
            const int64_t own = std::ssize(runs);
            runs.push_back({begin, end, label});
            leaders.push_back(own);
            extents[label].area += end - begin;
            ++extents[label].objects;
            while (first < above && runs[first].end < begin) ++first;
            for (int64_t other = first; other < above && runs[other].begin <= end; ++other) {
                if (runs[other].label != label || leaderOf(other) == own) continue;
                leaders[leaderOf(other)] = own;
                --extents[label].objects;
            }
        }
        for (int64_t run = above; run < std::ssize(runs); ++run) leaders[run] = leaderOf(run);
        runs.erase(runs.begin(), runs.begin() + above);
        leaders.erase(leaders.begin(), leaders.begin() + above);
        for (int64_t& leader : leaders) leader -= above;
    }
    return extents;
}

void matchBoxes(SceneOutcome& scene) {
    std::ranges::stable_sort(scene.found, std::greater(), &BoundingBox::score);
    std::vector<bool> isTaken(scene.truth.size());
    scene.matches.clear();
    for (const BoundingBox& box : scene.found) {
        int32_t& match = scene.matches.emplace_back(-1);
        double best = kLeastOverlap;
        for (int32_t index = 0; index < std::ssize(scene.truth); ++index) {
            if (isTaken[index] || scene.truth[index].label != box.label) continue;
            if (const double overlap = intersectionOverUnion(box, scene.truth[index]); overlap >= best)
                std::tie(best, match) = std::pair(overlap, index);
        }
        if (match >= 0) isTaken[match] = true;
    }
}

Numbers averagePrecisions(const Outcomes& outcomes, const Rows& indices, double leastScore) {
    constexpr int kRecalls = 101;
    Numbers truths(outcomes.width), precisions(outcomes.width, NAN);
    std::vector<std::vector<Ranked>> ranked(outcomes.width);
    for (const int32_t index : indices) {
        const SceneOutcome& scene = outcomes.scenes[index];
        for (const BoundingBox& box : scene.truth) ++truths[box.label];
        for (size_t box = 0; box < scene.found.size() && scene.found[box].score > leastScore; ++box)
            ranked[scene.found[box].label].push_back({scene.found[box].score, scene.matches[box] >= 0});
    }
    for (int64_t label = 0; label < outcomes.width; ++label) {
        if (truths[label] == 0) continue;
        std::ranges::stable_sort(ranked[label], std::greater(), &Ranked::score);
        // The precision at each right box, and then the best at that recall or any higher.
        Numbers steps;
        for (double seen = 1; const Ranked& box : ranked[label]) {
            if (box.isRight) steps.push_back(static_cast<double>(steps.size() + 1) / seen);
            ++seen;
        }
        std::partial_sum(steps.rbegin(), steps.rend(), steps.rbegin(),
                         [](double later, double own) { return std::max(later, own); });
        precisions[label] = 0;
        size_t step = 0;
        for (int recall = 0; recall < kRecalls; ++recall) {
            while (step < steps.size() && static_cast<double>(step + 1) / truths[label] < recall * 0.01)
                ++step;
            if (step < steps.size()) precisions[label] += steps[step] / kRecalls;
        }
    }
    return precisions;
}

double meanOfDefined(const Numbers& values) {
    double total = 0, count = 0;
    for (const double value : values) {
        if (std::isnan(value)) continue;
        total += value;
        ++count;
    }
    return ratio(total, count);
}

BoxCounts countBoxes(const SceneOutcome& scene, double leastScore, int32_t label) {
    const auto counts = [&](const BoundingBox& box) { return label < 0 || box.label == label; };
    BoxCounts all{.truth = std::ranges::count_if(scene.truth, counts)};
    for (size_t box = 0; box < scene.found.size() && scene.found[box].score > leastScore; ++box) {
        if (!counts(scene.found[box])) continue;
        ++all.found;
        all.right += scene.matches[box] >= 0 ? 1 : 0;
    }
    return all;
}

std::optional<double> bestLeastScore(const Outcomes& outcomes) {
    constexpr int kSteps = 100;
    // Few pictures leave a range of scores that do equally well, and its middle is safest.
    double best = 0;
    int first = 0, last = 0;
    for (int step = 2; step < kSteps; ++step) {
        double right = 0, boxes = 0;
        for (const SceneOutcome& scene : outcomes.scenes) {
            const BoxCounts counts = countBoxes(scene, static_cast<double>(step) / kSteps);
            right += static_cast<double>(counts.right);
            boxes += static_cast<double>(counts.truth + counts.found);
        }
        const double share = ratio(right, boxes);
        if (share > best) std::tie(best, first) = std::pair(share, step);
        if (share == best && (first == step || last == step - 1)) last = step;
    }
    const int middle = (first + last) / 2;
    return best > 0 ? std::optional(static_cast<double>(middle) / kSteps) : std::nullopt;
}

Rows allOutcomes(const Outcomes& outcomes) {
    Rows indices(outcomes.scenes.size());
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

Estimate resampled(const Outcomes& outcomes, const std::function<double(const Rows&)>& figure) {
    constexpr int kDraws = 60;
    const double value = figure(allOutcomes(outcomes));
    std::map<int64_t, Rows> byGroup;
    for (const int32_t index : allOutcomes(outcomes))
        byGroup[outcomes.groups.empty() || outcomes.groups[index] < 0 ? ~index : outcomes.groups[index]]
            .push_back(index);
    const auto members = std::views::values(byGroup);
    const std::vector<Rows> groups(members.begin(), members.end());
    if (groups.size() < 2) return {value, 0, 1};
    RandomSequence random(hashBytes("resample"));
    Numbers squares;
    for (int draw = 0; draw < kDraws; ++draw) {
        Rows indices;
        for (size_t count = 0; count < groups.size(); ++count)
            std::ranges::copy(groups[random.below(std::ssize(groups))], std::back_inserter(indices));
        squares.push_back(std::pow(figure(indices) - value, 2));
    }
    const auto count = static_cast<double>(groups.size());
    // A few pictures may agree by chance.
    const double margin =
        std::max(1 / (count * count),
                 studentQuantile(count - 1) * std::sqrt(meanOfDefined(squares) * count / (count - 1)));
    return {value, std::max(0.0, value - margin), std::min(1.0, value + margin)};
}

}  // namespace espalier
