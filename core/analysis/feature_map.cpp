#include "core/analysis/feature_map.h"

#include "core/analysis/matrices.h"
#include "core/base/random.h"
#include "core/samples/samples.h"

namespace espalier {
namespace {

void settle(std::vector<std::array<double, 2>>& points, const std::vector<Rows>& neighbours,
            const OnProgress& onProgress) {
    constexpr int kPasses = 150, kRepelledForEach = 3;
    RandomSequence random(1);
    for (int pass = 0; pass < kPasses; ++pass) {
        const double done = static_cast<double>(pass) / kPasses;
        if (onProgress) onProgress(0.5 + done / 2);
        const auto move = [&](size_t own, size_t other, bool attracts) {
            const std::array apart{points[own][0] - points[other][0], points[own][1] - points[other][1]};
            const double squared = apart[0] * apart[0] + apart[1] * apart[1];
            const double force = (attracts ? -2 : 2 / (0.01 + squared)) / (1 + squared);
            for (const size_t axis : {0, 1}) {
                const double step = (1 - done) * std::clamp(force * apart[axis], -4.0, 4.0) / 2;
                points[own][axis] += step;
                if (attracts) points[other][axis] -= step;
            }
        };
        for (size_t own = 0; own < points.size(); ++own) {
            for (const int32_t neighbour : neighbours[own]) {
                move(own, neighbour, true);
                for (int turn = 0; turn < kRepelledForEach; ++turn)
                    move(own, random.below(std::ssize(points)), false);
            }
        }
    }
}

}  // namespace

Rows FeatureMap::straysFirst() const {
    Rows order = allRows(static_cast<int32_t>(strangeness.size()));
    std::ranges::stable_sort(order, std::greater(), [&](int32_t index) { return strangeness[index]; });
    return order;
}

FeatureMap mapOf(Array features, const OnProgress& onProgress) {
    constexpr size_t kMostShown = 5000;
    constexpr int32_t kAtOnce = 1024;
    const auto count = static_cast<int32_t>(features.shape[0]);
    normaliseRows(features);
    FeatureMap map{Numbers(count), someOf(allRows(count), kMostShown)};
    const Array shown = rowsOf(features, map.shown);
    const int64_t wanted = std::min<int64_t>(10, shown.shape[0] - 1);
    std::vector<Rows> neighbours;
    for (int32_t first = 0; first < count; first += kAtOnce) {
        if (onProgress) onProgress(0.5 * first / count);
        Rows rows(std::min(kAtOnce, count - first));
        std::iota(rows.begin(), rows.end(), first);
        Array cosines = matrixProduct(rowsOf(features, rows), shown, {.transposeRight = true});
        for (const int32_t row : rows) {
            const std::span<float> own = rowOf(cosines, row - first);
            const bool isShown = neighbours.size() < map.shown.size() && map.shown[neighbours.size()] == row;
            if (isShown) own[neighbours.size()] = -2;
            Rows nearest = allRows(static_cast<int32_t>(own.size()));
            std::ranges::partial_sort(nearest, nearest.begin() + wanted, std::greater(),
                                      [&](int32_t index) { return own[index]; });
            for (int64_t rank = 0; rank < wanted; ++rank)
                map.strangeness[row] += (1.0 - own[nearest[rank]]) / static_cast<double>(wanted);
            if (isShown) neighbours.emplace_back(nearest.begin(), nearest.begin() + wanted);
        }
    }

    constexpr double kFirstSpread = 20;
    for (int64_t index = 0; index < shown.shape[0]; ++index)
        map.points.push_back({kFirstSpread * rowOf(shown, index)[0],
                              kFirstSpread * rowOf(shown, index)[std::min<int64_t>(1, shown.shape[1] - 1)]});
    settle(map.points, neighbours, onProgress);
    return map;
}

}  // namespace espalier
