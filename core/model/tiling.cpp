#include "core/model/tiling.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

Integers tileStarts(int64_t side, int64_t tile, int64_t eighths) {
    Integers starts;
    for (int64_t start = 0; start < side - tile; start += std::max<int64_t>(1, tile * eighths / 8))
        starts.push_back(start);
    starts.push_back(std::max<int64_t>(0, side - tile));
    return starts;
}

class TileRows {
public:
    TileRows(const Tiling& tiling, int64_t eighths)
        : tiling_(tiling),
          tops_(tileStarts(tiling.picture.height, tiling.tile[0], eighths)),
          lefts_(tileStarts(tiling.picture.width, tiling.tile[1], eighths)),
          lines_(tiling.tile[0], std::vector<float>(tiling.picture.width * tiling.picture.lanes)) {}

    bool areDone() const { return next_ == tops_.size(); }
    int64_t nextTop() const { return tops_[next_]; }

    void runNext(const std::function<void(Size2d corner, std::span<const float> output)>& take) {
        const RowSource& picture = tiling_.picture;
        const Size2d tile = tiling_.tile;
        if (tiling_.onProgress)
            tiling_.onProgress(static_cast<double>(next_) / static_cast<double>(tops_.size()));
        const int64_t top = tops_[next_++], end = std::min<int64_t>(top + tile[0], picture.height);
        for (; linesRead_ < end; ++linesRead_) picture.read(linesRead_, lines_[linesRead_ % tile[0]]);
        const auto fill = [&](int32_t index, std::span<float> out) {
            std::ranges::fill(out, tiling_.fill);
            for (int64_t row = top; row < end; ++row) {
                const float* from = &lines_[row % tile[0]][lefts_[index] * picture.lanes];
                for (int64_t lane = 0; lane < picture.lanes; ++lane) {
                    float* to = &out[(lane * tile[0] + row - top) * tile[1]];
                    for (int64_t column = 0; column < std::min<int64_t>(tile[1], picture.width); ++column)
                        to[column] = from[column * picture.lanes + lane];
                }
            }
        };
        tiling_.run(std::ssize(lefts_), fill, [&](int32_t index, std::span<const float> output) {
            take({top, lefts_[index]}, output);
        });
    }

private:
    const Tiling& tiling_;
    Integers tops_, lefts_;
    /// A ring of the picture's latest rows.
    std::vector<std::vector<float>> lines_;
    size_t next_ = 0;
    int linesRead_ = 0;
};

class Blender {
public:
    Blender(const Tiling& tiling, int64_t channels)
        : rows_(tiling, kEighthsForPixels),
          tile_(tiling.tile),
          width_(tiling.picture.width),
          channels_(channels),
          sums_(tile_[0], std::vector<float>((channels + 1) * width_)) {
        for (const int axis : {0, 1}) {
            for (int64_t index = 0; index < tile_[axis]; ++index) {
                const auto depth = static_cast<float>(std::min(index + 1, tile_[axis] - index));
                weights_[axis].push_back(depth * depth);
            }
        }
    }

    void read(int row, std::span<float> out) {
        while (!rows_.areDone() && rows_.nextTop() <= row)
            rows_.runNext([&](Size2d corner, std::span<const float> output) { add(corner, output); });
        std::vector<float>& sums = sums_[row % tile_[0]];
        const int64_t lanes = std::ssize(out) / width_;
        for (int64_t channel = 0; channel < channels_; ++channel) {
            for (int64_t column = 0; column < width_; ++column)
                out[column * lanes + channel] =
                    sums[channel * width_ + column] / sums[channels_ * width_ + column];
        }
        std::ranges::fill(sums, 0.F);
    }

private:
    void add(Size2d corner, std::span<const float> output) {
        for (int64_t row = 0; row < tile_[0]; ++row) {
            for (int64_t channel = 0; channel <= channels_; ++channel) {
                float* to = &sums_[(corner[0] + row) % tile_[0]][channel * width_ + corner[1]];
                const float* from =
                    output.data() + (channel < channels_ ? (channel * tile_[0] + row) * tile_[1] : 0);
                for (int64_t column = 0; column < std::min(tile_[1], width_); ++column)
                    to[column] +=
                        weights_[0][row] * weights_[1][column] * (channel < channels_ ? from[column] : 1);
            }
        }
    }

    TileRows rows_;
    Size2d tile_;
    int64_t width_, channels_;
    std::array<std::vector<float>, 2> weights_;
    /// A ring of rows, each of the weighted channels and then of the weights.
    std::vector<std::vector<float>> sums_;
};

/// No box is larger than a tile, so only those in neighbouring tiles are compared.
std::vector<BoundingBox> withoutRepeats(std::vector<BoundingBox> boxes, Size2d tile) {
    std::ranges::stable_sort(boxes, std::greater(), &BoundingBox::score);
    std::map<Size2d, std::vector<BoundingBox>> keptIn;
    std::vector<BoundingBox> kept;
    for (const BoundingBox& box : boxes) {
        const Size2d own{static_cast<int64_t>(box.top) / tile[0], static_cast<int64_t>(box.left) / tile[1]};
        bool repeats = false;
        for (int near = 0; near < 9 && !repeats; ++near)
            repeats = std::ranges::any_of(
                keptIn[{own[0] + near / 3 - 1, own[1] + near % 3 - 1}], [&](const BoundingBox& other) {
                    return other.label == box.label && intersectionOverUnion(box, other) > kLeastOverlap;
                });
        if (!repeats) keptIn[own].push_back(kept.emplace_back(box));
    }
    return kept;
}

}  // namespace

RowSource blendedTiles(const Tiling& tiling, int64_t channels) {
    const auto blender = std::make_shared<Blender>(tiling, channels);
    return {tiling.picture.height, tiling.picture.width,
            [blender](int row, std::span<float> out) { blender->read(row, out); }, roundUp(channels, kLanes)};
}

std::vector<BoundingBox> boxesInTiles(const Tiling& tiling) {
    const Size2d tile = tiling.tile, size{tiling.picture.height, tiling.picture.width};
    std::vector<BoundingBox> boxes;
    for (TileRows rows(tiling, kEighthsForBoxes); !rows.areDone();) {
        rows.runNext([&](Size2d corner, std::span<const float> output) {
            // An object near an inner edge may be cut, and another tile shows it whole.
            const auto isWellInside = [&](float first, float last, int axis) {
                const double centre = (first + last) / 2, margin = static_cast<double>(tile[axis]) / 8;
                return (corner[axis] == 0 || centre >= margin) &&
                       (corner[axis] + tile[axis] >= size[axis] || centre <= 7 * margin);
            };
            const auto top = static_cast<float>(corner[0]), left = static_cast<float>(corner[1]);
            for (BoundingBox box : boxesInOutput(output, tile)) {
                if (!isWellInside(box.top, box.bottom, 0) || !isWellInside(box.left, box.right, 1)) continue;
                std::tie(box.left, box.top, box.right, box.bottom) =
                    std::tuple(box.left + left, box.top + top, box.right + left, box.bottom + top);
                if (box.clippedTo(size).area() > 0) boxes.push_back(box.clippedTo(size));
            }
        });
    }
    return withoutRepeats(std::move(boxes), tile);
}

std::vector<BoundingBox> boxesInOutput(std::span<const float> output, Size2d size) {
    std::vector<BoundingBox> boxes;
    for (; !output.empty(); output = output.subspan(kBoxFields)) {
        const BoundingBox box{
            .left = output[0], .top = output[1], .right = output[2], .bottom = output[3], .score = output[4]};
        if (box.score > 0 && box.area() > 0)
            boxes.emplace_back(box.scaled(static_cast<double>(size[0]), static_cast<double>(size[1]))).label =
                static_cast<int32_t>(output[5]);
    }
    std::ranges::stable_sort(boxes, std::greater(), &BoundingBox::score);
    return boxes;
}

}  // namespace espalier
