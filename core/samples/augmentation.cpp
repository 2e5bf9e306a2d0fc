#include "core/samples/augmentation.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace espalier {
namespace {

/// Without a rotation, each pixel is a copy of one other.
void shift(const float* from, std::span<float> picture, Size2d size, std::array<bool, 2> flipped, Size2d by) {
    const auto source = [&](int axis, int64_t index) {
        const int64_t moved = std::clamp<int64_t>(index - by[axis], 0, size[axis] - 1);
        return flipped[axis] ? size[axis] - 1 - moved : moved;
    };
    for (auto to = picture.begin(); to != picture.end(); from += size[0] * size[1]) {
        for (int64_t row = 0; row < size[0]; ++row) {
            const float* line = from + source(0, row) * size[1];
            for (int64_t column = 0; column < size[1]; ++column) *to++ = line[source(1, column)];
        }
    }
}

}  // namespace

Augmentation::Augmentation(const DataSpec& spec, Shape shape) : shape_(std::move(shape)) {
    const Settings options(augmentSettings(), spec.augment);
    mirrors_ = options.word("flip") == "horizontal" || options.word("flip") == "both";
    flipsUpsideDown_ = options.word("flip") == "vertical" || options.word("flip") == "both";
    shift_ = options.number("shift");
    rotate_ = options.number("rotate") * std::numbers::pi / 180;
    brightness_ = options.number("brightness");
    cutOut_ = options.number("cut_out");
    active_ =
        shape_.size() == 3 && (mirrors_ || flipsUpsideDown_ || shift_ + rotate_ + brightness_ + cutOut_ > 0);
}

void Augmentation::apply(std::span<float> picture, uint64_t key) const {
    // All are drawn, used or not, so that one setting never changes what another does.
    RandomSequence random(key);
    std::array<double, 8> draws{};
    for (double& draw : draws) draw = 2 * random.uniform() - 1;
    const auto pixels = [&](double draw, int64_t side) {
        return std::round(draw * shift_ * static_cast<double>(side));
    };
    move(picture, mirrors_ && draws[0] < 0, flipsUpsideDown_ && draws[1] < 0, draws[2] * rotate_,
         pixels(draws[3], shape_[1]), pixels(draws[4], shape_[2]));
    if (brightness_ > 0) {
        for (float& value : picture) value *= static_cast<float>(1 + draws[5] * brightness_);
    }
    if (cutOut_ > 0) cutOut(picture, (draws[6] + 1) / 2, (draws[7] + 1) / 2);
}

void Augmentation::move(std::span<float> picture, bool mirrored, bool upsideDown, double angle, double down,
                        double right) const {
    const int64_t height = shape_[1];
    const int64_t width = shape_[2];
    thread_local std::vector<float> original;
    original.assign(picture.begin(), picture.end());
    if (angle == 0)
        return shift(original.data(), picture, {height, width}, {upsideDown, mirrored},
                     {std::lround(down), std::lround(right)});
    const auto lastRow = static_cast<double>(height - 1);
    const auto lastColumn = static_cast<double>(width - 1);
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    for (int64_t row = 0; row < height; ++row) {
        for (int64_t column = 0; column < width; ++column) {
            const double y = (static_cast<double>(row) - down - lastRow / 2) * (upsideDown ? -1 : 1);
            const double x = (static_cast<double>(column) - right - lastColumn / 2) * (mirrored ? -1 : 1);
            // What comes in from outside repeats the edge.
            const double fromRow = std::clamp(cosine * y - sine * x + lastRow / 2, 0.0, lastRow);
            const double fromColumn = std::clamp(sine * y + cosine * x + lastColumn / 2, 0.0, lastColumn);
            const auto top = static_cast<int64_t>(fromRow);
            const auto left = static_cast<int64_t>(fromColumn);
            const auto lower = static_cast<float>(fromRow - static_cast<double>(top));
            const auto further = static_cast<float>(fromColumn - static_cast<double>(left));
            const auto along = [&](const float* line) {
                return further > 0 ? line[0] + further * (line[1] - line[0]) : line[0];
            };
            for (int64_t plane = 0; plane < std::ssize(picture); plane += height * width) {
                const float* corner = &original[plane + top * width + left];
                const float upper = along(corner);
                picture[plane + row * width + column] =
                    lower > 0 ? upper + lower * (along(corner + width) - upper) : upper;
            }
        }
    }
}

void Augmentation::cutOut(std::span<float> picture, double down, double right) const {
    const auto spanOn = [&](int64_t side, double position) {
        const int64_t length = std::lround(cutOut_ * static_cast<double>(side));
        return std::pair(static_cast<int64_t>(position * static_cast<double>(side - length + 1)), length);
    };
    const auto [top, rows] = spanOn(shape_[1], down);
    const auto [left, columns] = spanOn(shape_[2], right);
    for (int64_t channel = 0, area = shape_[1] * shape_[2]; channel < shape_[0]; ++channel) {
        const std::span plane = picture.subspan(channel * area, area);
        const float mean = std::reduce(plane.begin(), plane.end()) / static_cast<float>(area);
        for (int64_t row = top; row < top + rows; ++row)
            std::ranges::fill(plane.subspan(row * shape_[2] + left, columns), mean);
    }
}

}  // namespace espalier
