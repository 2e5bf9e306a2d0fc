#include "core/data/images/near_copies.h"

#include "core/base/parallel.h"
#include "core/samples/samples.h"

namespace espalier {
namespace {

/// What a quick comparison goes by.
struct ThumbnailOutline {
    /// The mean levels of its four quarters.
    std::array<float, 4> quarters{};
    /// The root mean square by which a copy may differ, in levels. Zero for a picture too plain to tell by.
    float tolerance = 0;
};

ThumbnailOutline outlineOf(const Thumbnail& thumbnail) {
    constexpr int64_t kArea = kThumbnailSide * kThumbnailSide, kHalf = kThumbnailSide / 2;
    constexpr float kLeastContrast = 6;
    ThumbnailOutline outline;
    float variance = 0;
    for (int64_t channel = 0; channel < 3; ++channel) {
        float sum = 0, squares = 0;
        for (int64_t cell = 0; cell < kArea; ++cell) {
            const float level = thumbnail[channel * kArea + cell];
            outline.quarters[cell / kThumbnailSide / kHalf * 2 + cell % kThumbnailSide / kHalf] +=
                level / (3 * kHalf * kHalf);
            sum += level;
            squares += level * level;
        }
        variance += (squares - sum * sum / kArea) / (3 * kArea);
    }
    // Grey pictures, such as digits, are more often alike by chance.
    const bool isGrey = std::equal(thumbnail.begin(), thumbnail.begin() + kArea, thumbnail.begin() + kArea);
    if (variance > kLeastContrast * kLeastContrast)
        outline.tolerance = (isGrey ? 1 : 1.75F) * (1 + 0.04F * std::sqrt(variance));
    return outline;
}

bool areCopies(const Thumbnail& one, const Thumbnail& other, float tolerance) {
    int squares = 0, largest = 0;
    for (size_t index = 0; index < one.size(); ++index) {
        const int difference = std::abs(one[index] - other[index]);
        squares += difference * difference;
        largest = std::max(largest, difference);
    }
    return static_cast<float>(squares) <= tolerance * tolerance * static_cast<float>(one.size()) &&
           static_cast<float>(largest) <= 5 * tolerance;
}

}  // namespace

Thumbnail thumbnailOf(std::span<const float> values, const Shape& shape, float peak) {
    const auto cellsOf = [](int64_t cell, int64_t length) {
        const int64_t first = cell * length / kThumbnailSide;
        return IndexRange{first, std::max(first + 1, (cell + 1) * length / kThumbnailSide)};
    };
    Thumbnail thumbnail{};
    for (int64_t index = 0; index < std::ssize(thumbnail); ++index) {
        const int64_t channel = index / kThumbnailSide / kThumbnailSide % shape[0];
        const auto [top, bottom] = cellsOf(index / kThumbnailSide % kThumbnailSide, shape[1]);
        const auto [left, right] = cellsOf(index % kThumbnailSide, shape[2]);
        float sum = 0;
        for (int64_t row = top; row < bottom; ++row) {
            const float* line = &values[(channel * shape[1] + row) * shape[2]];
            sum += std::reduce(line + left, line + right);
        }
        const float mean =
            std::abs(sum) / static_cast<float>((bottom - top) * (right - left)) / std::max(1.F, peak);
        thumbnail[index] = static_cast<uint8_t>(std::lround(255 * std::min(1.F, mean)));
    }
    return thumbnail;
}

Rows firstCopies(std::span<const Thumbnail> thumbnails) {
    constexpr int64_t kMostCompared = 4000, kAtOnce = 256;
    constexpr size_t kMostCopies = 8;
    const auto count = static_cast<int32_t>(thumbnails.size());
    std::vector<ThumbnailOutline> outlines(count);
    std::ranges::transform(thumbnails, outlines.begin(), outlineOf);
    // Copies lie close together in this order.
    Rows order = allRows(count);
    std::erase_if(order, [&](int32_t index) { return outlines[index].tolerance == 0; });
    std::ranges::stable_sort(order, {}, [&](int32_t index) { return outlines[index].quarters[0]; });
    const std::vector<ThumbnailOutline> sorted = permuted(outlines, order);
    std::vector<Rows> later(order.size());
    forEachInParallel(divideUp(std::ssize(order), kAtOnce), [&](int64_t piece) {
        for (int64_t rank = piece * kAtOnce; rank < std::min(std::ssize(order), (piece + 1) * kAtOnce);
             ++rank) {
            const ThumbnailOutline& own = sorted[rank];
            const auto isNear = [&](float a, float b) { return std::abs(a - b) <= own.tolerance; };
            for (int64_t other = rank + 1;
                 other < std::min(std::ssize(order), rank + kMostCompared) &&
                 isNear(own.quarters[0], sorted[other].quarters[0]) && later[rank].size() <= kMostCopies;
                 ++other) {
                if (std::ranges::equal(own.quarters, sorted[other].quarters, isNear) &&
                    areCopies(thumbnails[order[rank]], thumbnails[order[other]],
                              std::min(own.tolerance, sorted[other].tolerance)))
                    later[rank].push_back(order[other]);
            }
        }
    });

    Rows firsts = allRows(count);
    const auto firstOf = [&](int32_t index) {
        while (firsts[index] != index) index = firsts[index] = firsts[firsts[index]];
        return index;
    };
    for (size_t rank = 0; rank < order.size(); ++rank) {
        for (const int32_t other : later[rank]) {
            const int32_t a = firstOf(order[rank]), b = firstOf(other);
            firsts[std::max(a, b)] = std::min(a, b);
        }
    }
    std::vector<size_t> sizes(count);
    for (int32_t index = 0; index < count; ++index) ++sizes[firsts[index] = firstOf(index)];
    for (int32_t index = 0; index < count; ++index) {
        if (sizes[firsts[index]] > kMostCopies) firsts[index] = index;
    }
    return firsts;
}

}  // namespace espalier
