#include "core/tasks/box_grid.h"

#include <cmath>
#include <numeric>

namespace espalier {
namespace {

/// An output of 0 stands for a score of 2%, and for a side of this many cells, so that training starts near
/// the truth.
constexpr double kUsualLogit = -4, kUsualSide = 8;
/// As a share of the box's side.
constexpr double kOffsetUnit = 0.25;
constexpr int64_t kScoreField = 4, kClassField = 5;
constexpr std::array kTalliedScores{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7};

int64_t classesIn(Tensor output) { return output.shape()[1] - kBoxValues; }

Tensor logitsOf(Tensor output) { return slice(output, 1, 0, classesIn(output)) + kUsualLogit; }

/// The scores, with 0 where a neighbour's is higher.
Tensor peaksOf(Tensor output) {
    const Tensor logits = logitsOf(output);
    return sigmoid(logits) *
           equal(logits, maxPool(logits, {.size = {3, 3}, .padBefore = {1, 1}, .padAfter = {1, 1}}));
}

struct Edges {
    Tensor left, top, right, bottom;
};

/// In cells.
Edges edgesOf(Tensor grid, int64_t classes) {
    const auto along = [&](int64_t channel, Tensor cells) {
        const Tensor side = exp(clamp(slice(grid, 1, classes + 2 + channel, 1), -8, 8)) * kUsualSide;
        const Tensor centre = slice(grid, 1, classes + channel, 1) * side * kOffsetUnit + (cells + 0.5);
        return std::pair(centre - side * 0.5, centre + side * 0.5);
    };
    const auto [left, right] = along(0, arange(grid, 3));
    const auto [top, bottom] = along(1, reshape(arange(grid, 2), {grid.shape()[2], 1}));
    return {.left = left, .top = top, .right = right, .bottom = bottom};
}

Tensor overlapsMuch(const Edges& one, const Edges& other) {
    const auto shared = [](Tensor low, Tensor high, Tensor otherLow, Tensor otherHigh) {
        return map(Function::Relu,
                   {map(Function::Min, {high, otherHigh}) - map(Function::Max, {low, otherLow})});
    };
    const auto areaOf = [](const Edges& box) {
        return (box.right - box.left) * (box.bottom - box.top) * (kLeastOverlap / (1 + kLeastOverlap));
    };
    return less(areaOf(one) + areaOf(other), shared(one.left, one.right, other.left, other.right) *
                                                 shared(one.top, one.bottom, other.top, other.bottom));
}

/// Two peaks are never neighbours, so a block of 2 × 2 loses none. A huge grid gets larger blocks, as each
/// candidate is compared with each other.
Tensor bestOfBlocks(Tensor cells) {
    constexpr int64_t kMostCandidates = 4096;
    int64_t block = 2;
    while (divideUp(cells.shape()[2], block) * divideUp(cells.shape()[3], block) > kMostCandidates) ++block;
    for (const int axis : {2, 3}) {
        const int64_t count = divideUp(cells.shape()[axis], block);
        const Tensor padded =
            count * block == cells.shape()[axis] ? cells : pad(cells, axis, 0, count * block);
        cells = slice(padded, axis, 0, count, block);
        for (int64_t start = 1; start < block; ++start) {
            const Tensor other = slice(padded, axis, start, count, block);
            cells =
                select(less(slice(cells, 1, kScoreField, 1), slice(other, 1, kScoreField, 1)), other, cells);
        }
    }
    return cells;
}

/// [N, candidates, 1]: 1 for a box that overlaps a better one of its class. The two have the same boxes, as
/// rows and as columns.
Tensor repeatsAmong(Tensor rows, Tensor columns) {
    const auto own = [&](int64_t field) { return slice(rows, 2, field, 1); };
    const auto other = [&](int64_t field) { return slice(columns, 1, field, 1); };
    const Tensor order = arange(columns, 2);
    // The input is added so that this table is not stored in an export.
    const Tensor isEarlier = less(order + other(kScoreField) * 0.0, reshape(order, {order.shape()[0], 1}));
    const Tensor isBetter =
        less(own(kScoreField), other(kScoreField)) + equal(own(kScoreField), other(kScoreField)) * isEarlier;
    return reduce(
        Reduction::Max,
        isBetter * equal(own(kClassField), other(kClassField)) *
            overlapsMuch({own(0), own(1), own(2), own(3)}, {other(0), other(1), other(2), other(3)}),
        {2});
}

}  // namespace

void paintBoxGrid(std::span<const BoundingBox> boxes, const Shape& grid, std::span<float> truth) {
    constexpr double kSpread = 0.12, kLeastSpread = 0.6, kFaintest = 0.02;
    const int64_t classes = grid[0] - kBoxValues, area = grid[1] * grid[2];
    std::ranges::fill(truth, 0.F);
    std::vector<float> strongest(area);
    for (const BoundingBox& inPixels : boxes) {
        const BoundingBox box = inPixels.scaled(1.0 / kCellSide, 1.0 / kCellSide);
        const std::array<double, 2> size{box.height(), box.width()},
            centre{box.top + size[0] / 2 - 0.5, box.left + size[1] / 2 - 0.5};
        std::array<Numbers, 2> bells;
        Size2d first{};
        for (const int axis : {0, 1}) {
            const double spread = std::max(kLeastSpread, kSpread * size[axis]);
            first[axis] = std::max<int64_t>(0, std::llround(centre[axis] - 3 * spread));
            for (int64_t cell = first[axis];
                 cell <= std::min<int64_t>(grid[axis + 1] - 1, std::llround(centre[axis] + 3 * spread));
                 ++cell)
                bells[axis].push_back(
                    std::exp(-std::pow((static_cast<double>(cell) - centre[axis]) / spread, 2) / 2));
            // The nearest cell is to score 1.
            const double peak = bells[axis].empty() ? 1 : std::ranges::max(bells[axis]);
            for (double& value : bells[axis]) value /= peak;
        }
        const double mass =
            std::reduce(bells[0].begin(), bells[0].end()) * std::reduce(bells[1].begin(), bells[1].end());
        for (int64_t row = first[0]; const double down : bells[0]) {
            for (int64_t column = first[1]; const double across : bells[1]) {
                const int64_t cell = row * grid[2] + column;
                const auto heat = static_cast<float>(down * across);
                float& own = truth[box.label * area + cell];
                if (heat > kFaintest) own = std::max(own, heat);
                if (heat > kFaintest && heat > strongest[cell]) {
                    strongest[cell] = heat;
                    const std::array values{(centre[1] - static_cast<double>(column)) / size[1] / kOffsetUnit,
                                            (centre[0] - static_cast<double>(row)) / size[0] / kOffsetUnit,
                                            std::log(size[1] / kUsualSide), std::log(size[0] / kUsualSide),
                                            heat / std::sqrt(mass)};
                    for (int64_t channel = classes; const double value : values)
                        truth[channel++ * area + cell] = static_cast<float>(value);
                }
                ++column;
            }
            ++row;
        }
    }
}

Tensor boxLoss(Tensor output, Tensor truth) {
    constexpr double kWeightOfBoxes = 0.5, kUsualTotal = 16;
    const int64_t classes = classesIn(output);
    const Tensor logits = logitsOf(output), heat = slice(truth, 1, 0, classes), miss = sigmoid(logits) - heat;
    const Tensor ofScores = miss * miss * (map(Function::Softplus, {logits}) - logits * heat);
    const Tensor ofBoxes = abs(slice(output, 1, classes, kBoxValues) - slice(truth, 1, classes, kBoxValues)) *
                           slice(truth, 1, classes + kBoxValues, 1);
    return (sum(ofScores, {1, 2, 3}) + sum(ofBoxes, {1, 2, 3}) * kWeightOfBoxes) * (1 / kUsualTotal);
}

Tensor decodeBoxes(Tensor output, Size2d picture, double leastScore) {
    const Tensor peaks = peaksOf(output), best = reduce(Reduction::Max, peaks, {1});
    const Tensor label =
        reduce(Reduction::Max, equal(peaks, best) * reshape(arange(peaks, 1), {peaks.shape()[1], 1, 1}), {1});
    const Edges edges = edgesOf(output, classesIn(output));
    const double down = kCellSide / static_cast<double>(picture[0]),
                 across = kCellSide / static_cast<double>(picture[1]);
    const Tensor cells =
        concat({clamp(edges.left * across, 0, 1), clamp(edges.top * down, 0, 1),
                clamp(edges.right * across, 0, 1), clamp(edges.bottom * down, 0, 1), best, label},
               1);
    const Tensor blocks = bestOfBlocks(cells);
    const Tensor list = reshape(blocks, {kBatch, kBoxFields, blocks.shape()[2] * blocks.shape()[3]});
    const Tensor boxes = permute(list, {0, 2, 1});
    return boxes * (less(scalar(boxes, leastScore), slice(boxes, 2, kScoreField, 1)) *
                    (1 - repeatsAmong(boxes, list)));
}

Tensor tallyBoxes(Tensor output, Tensor truth) {
    const int64_t classes = classesIn(output);
    const Tensor peaks = peaksOf(output), heat = slice(truth, 1, 0, classes);
    const Tensor isRight =
        less(scalar(heat, 0), heat) * overlapsMuch(edgesOf(output, classes), edgesOf(truth, classes));
    std::vector totals{sum(equal(heat, scalar(heat, 1)), {0, 2, 3})};
    for (const double least : kTalliedScores) {
        const Tensor isFound = less(scalar(peaks, least), peaks);
        totals.insert(totals.end(), {sum(isFound, {0, 2, 3}), sum(isFound * isRight, {0, 2, 3})});
    }
    const Tensor byClass = concat(totals, 2);
    return reshape(byClass, {elementCount(byClass.shape())});
}

double estimatedPrecision(std::span<const double> totals) {
    constexpr size_t kForAClass = 1 + 2 * kTalliedScores.size();
    double all = 0, classes = 0;
    for (; totals.size() >= kForAClass; totals = totals.subspan(kForAClass)) {
        if (totals[0] == 0) continue;
        ++classes;
        const auto recallAt = [&](size_t found) {
            return found < kForAClass ? std::min(1.0, totals[found + 1] / totals[0]) : 0;
        };
        double best = 0;
        for (size_t found = 1; found < kForAClass && totals[found] > 0; found += 2) {
            best = std::max(best, recallAt(found) * totals[0] / totals[found]);
            all += best * (recallAt(found) - recallAt(found + 2));
        }
    }
    return classes > 0 ? all / classes : NAN;
}

}  // namespace espalier
