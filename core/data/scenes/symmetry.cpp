#include "core/data/scenes/symmetry.h"

#include <cmath>
#include <numeric>

#include "core/base/random.h"

namespace espalier {
namespace {

constexpr int64_t kProbeSide = 8;

struct Probe {
    int32_t row, label;
    /// From -0.5 to 0.5.
    std::array<float, 2> position;
    /// Grey, with a mean of 0 and a length of 1.
    std::array<float, kProbeSide * kProbeSide> patch;
};

/// `box` is in shares of the picture.
Probe probeAt(const BoundingBox& box, int32_t row, const std::vector<float>& pixels, const Shape& shape) {
    constexpr int64_t kFine = 2 * kProbeSide;
    Probe probe{.row = row,
                .label = box.label,
                .position = {(box.top + box.bottom - 1) / 2, (box.left + box.right - 1) / 2}};
    const auto pixelAt = [&](float first, float length, int64_t index, int axis) {
        return std::clamp<int64_t>(
            static_cast<int64_t>((first + length * (static_cast<float>(index) + 0.5F) / kFine) *
                                 static_cast<float>(shape[axis])),
            0, shape[axis] - 1);
    };
    for (int64_t point = 0; point < shape[0] * kFine * kFine; ++point) {
        const int64_t down = point / kFine % kFine, across = point % kFine;
        probe.patch[down / 2 * kProbeSide + across / 2] +=
            pixels[(point / (kFine * kFine) * shape[1] + pixelAt(box.top, box.height(), down, 1)) * shape[2] +
                   pixelAt(box.left, box.width(), across, 2)];
    }
    const float mean =
        std::reduce(probe.patch.begin(), probe.patch.end()) / static_cast<float>(probe.patch.size());
    for (float& value : probe.patch) value -= mean;
    const float length =
        std::sqrt(std::inner_product(probe.patch.begin(), probe.patch.end(), probe.patch.begin(), 1e-12F));
    for (float& value : probe.patch) value /= length;
    return probe;
}

/// Around random pixels of each class, in shares of the picture.
std::vector<BoundingBox> windowsIn(const ClassMask& mask, RandomSequence& random) {
    constexpr float kReach = 0.125;
    std::vector<BoundingBox> windows;
    std::array<int, 256> counts{};
    for (int attempt = 0; attempt < 500; ++attempt) {
        const int64_t row = random.below(mask.size[0]), column = random.below(mask.size[1]);
        const uint8_t label = mask.classes[row * mask.size[1] + column];
        if (label == ClassMask::kIgnored || ++counts[label] > 4) continue;
        const float y = static_cast<float>(row) / static_cast<float>(mask.size[0]),
                    x = static_cast<float>(column) / static_cast<float>(mask.size[1]);
        windows.push_back({.left = x - kReach,
                           .top = y - kReach,
                           .right = x + kReach,
                           .bottom = y + kReach,
                           .label = label});
    }
    return windows;
}

std::vector<Probe> probesOf(const Scenes& scenes, const Rows& training) {
    constexpr size_t kMostProbes = 900;
    RandomSequence random(hashBytes("mirrors"));
    std::vector<Probe> probes;
    std::vector<float> pixels(scenes.overview.width);
    for (const int32_t row : someOf(training, scenes.mask ? 60 : 300)) {
        std::vector<BoundingBox> windows =
            scenes.mask ? windowsIn(scenes.mask(row), random) : scenes.boxes[row];
        scenes.overview.read(row, pixels);
        for (const int32_t index : someOf(allRows(static_cast<int32_t>(windows.size())), 50))
            probes.push_back(
                probeAt(scenes.mask ? windows[index]
                                    : windows[index].scaled(1 / static_cast<double>(scenes.sizes[row][0]),
                                                            1 / static_cast<double>(scenes.sizes[row][1])),
                        row, pixels, scenes.shape));
    }
    return permuted(probes, someOf(allRows(static_cast<int32_t>(probes.size())), kMostProbes));
}

struct Likeness {
    /// The share of probes whose nearest has their class, and the mean distance to that.
    double right = 0, distance = 0;
};

/// With -1, none is mirrored.
Likeness likenessOf(const std::vector<Probe>& probes, int axis) {
    Likeness likeness;
    const int32_t middle = probes.empty() ? 0 : probes[probes.size() / 2].row;
    for (const Probe& plain : probes) {
        Probe probe = plain;
        if (axis >= 0) probe.position[axis] *= -1;
        for (int64_t cell = 0; axis >= 0 && cell < std::ssize(probe.patch); ++cell)
            probe.patch[cell] =
                plain.patch[cell ^ (axis == 0 ? kProbeSide * (kProbeSide - 1) : kProbeSide - 1)];
        std::pair nearest{10.F, -1};
        for (const Probe& other : probes) {
            // Neighbours among the files are often frames of one film, and so all but the same.
            if ((other.row < middle) == (probe.row < middle)) continue;
            const float apart =
                std::hypot(probe.position[0] - other.position[0], probe.position[1] - other.position[1]);
            nearest = std::min(
                nearest,
                {1 - std::transform_reduce(probe.patch.begin(), probe.patch.end(), other.patch.begin(), 0.F) +
                     apart * apart,
                 other.label});
        }
        likeness.right += (nearest.second == probe.label ? 1 : 0) / static_cast<double>(probes.size());
        likeness.distance += std::sqrt(std::max(0.F, nearest.first));
    }
    return likeness;
}

}  // namespace

std::array<bool, 2> findMirrors(const Scenes& scenes, const Rows& training) {
    constexpr double kMostLost = 0.06, kMostFurther = 1.15;
    if (scenes.schema.classes.empty()) return {true, true};
    const std::vector<Probe> probes = probesOf(scenes, training);
    const Likeness plain = likenessOf(probes, -1);
    std::array<bool, 2> mirrors{};
    for (const int axis : {0, 1}) {
        const Likeness mirrored = likenessOf(probes, axis);
        // A few pictures need mirrors most, and say little against them.
        const double chance = 1 / std::sqrt(static_cast<double>(probes.size()) + 1);
        mirrors[axis] = mirrored.right >= plain.right - std::max(kMostLost, 1.5 * chance) &&
                        (training.size() < 10 || mirrored.distance <= plain.distance * kMostFurther);
    }
    return mirrors;
}

}  // namespace espalier
