#include "core/data/scenes/framing.h"

#include <cmath>

#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

/// As the sides of squares of the same area.
constexpr double kSmallestWhole = 128, kLargestWhole = 352;
constexpr int64_t kTileSide = 256;

double quantileOf(Numbers values, double share) {
    std::ranges::sort(values);
    return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

/// The median, and whether nearly all are within a fifth of it.
std::pair<Size2d, bool> usualSizeOf(const Scenes& scenes) {
    std::vector<Size2d> sizes =
        scenes.annotated.empty() ? scenes.sizes : permuted(scenes.sizes, scenes.annotated);
    std::erase(sizes, Size2d{});
    if (sizes.empty()) return {{32, 32}, false};
    std::ranges::stable_sort(sizes, {}, [](Size2d size) { return size[0] * size[1]; });
    const Size2d usual = sizes[sizes.size() / 2];
    const auto isNear = [&](Size2d size) {
        return std::ranges::equal(
            size, usual, [](int64_t side, int64_t other) { return 5 * std::abs(side - other) <= other; });
    };
    return {usual, 10 * std::ranges::count_if(sizes, isNear) >= 9 * std::ssize(sizes)};
}

/// The smaller objects of each class keep a few cells, and the largest fit well into a tile.
double scaleForBoxes(const Scenes& scenes, double side) {
    constexpr double kSmallObject = 14, kLargeObject = 96;
    std::map<int32_t, Numbers> byClass;
    Numbers lengths;
    for (const int32_t row : scenes.annotated) {
        for (const BoundingBox& box : scenes.boxes[row]) {
            byClass[box.label].push_back(std::sqrt(box.area()));
            lengths.push_back(std::max(box.width(), box.height()));
        }
    }
    double scale = std::min(1.0, 1.25 * kSmallestWhole / side);
    for (const auto& [label, sides] : byClass)
        scale = std::max(scale, std::min(kSmallObject / quantileOf(sides, 0.25),
                                         std::max(1.0, std::min(2.0, kLargestWhole / side))));
    return lengths.empty()
               ? scale
               : std::min(scale, std::max(kLargeObject / quantileOf(lengths, 0.95), kLargestWhole / side));
}

/// By the thickness of the thinner classes, which is twice their area over their outline. A stroke among
/// unlabelled pixels is thinner than what it marks.
double scaleForMasks(const Scenes& scenes, double side) {
    constexpr double kThickness = 6, kWeightOfStrokes = 0.4;
    const size_t classes = scenes.schema.classes.size();
    Numbers areas(ClassMask::kIgnored + 1), outlines(areas.size());
    for (const int32_t row : someOf(scenes.annotated, side > 2000 ? 4 : 30)) {
        const ClassMask mask = scenes.mask(row);
        const int64_t width = mask.size[1];
        for (int64_t pixel = 0; pixel < std::ssize(mask.classes); ++pixel) {
            const uint8_t own = mask.classes[pixel];
            ++areas[own];
            for (const int64_t before :
                 {pixel % width > 0 ? pixel - 1 : pixel, pixel >= width ? pixel - width : pixel}) {
                const uint8_t other = mask.classes[before];
                if (other == own) continue;
                const double weight = std::max(own, other) == ClassMask::kIgnored ? kWeightOfStrokes : 1;
                outlines[own] += weight;
                outlines[other] += weight;
            }
        }
    }
    Numbers thicknesses;
    for (size_t label = 0; label < classes; ++label) {
        if (outlines[label] > 0) thicknesses.push_back(2 * areas[label] / outlines[label]);
    }
    return std::min(1.0, std::max(kSmallestWhole / side,
                                  thicknesses.empty() ? 0 : kThickness / quantileOf(thicknesses, 1.0 / 3)));
}

}  // namespace

void chooseFraming(Scenes& scenes, int64_t channels, const DataSpec& spec, std::optional<Size2d> fixedSize) {
    const Settings options(dataSettings("images"), spec.settings);
    const auto [usual, isShared] = usualSizeOf(scenes);
    const double side = std::sqrt(static_cast<double>(usual[0] * usual[1]));
    const bool findsBoxes = scenes.task == &detectionTask(), restores = scenes.task == &restorationTask();
    if (!fixedSize && options.word("size") != "auto") fixedSize = options.pair("size");

    // A size that the user chose is for the whole picture, unless they chose a scale too.
    const bool hasScale = options.word("scale").empty();
    const double scale = hasScale     ? options.number("scale")
                         : findsBoxes ? scaleForBoxes(scenes, side)
                         : restores   ? 1
                                      : scaleForMasks(scenes, side);
    const bool isTiled = hasScale || (options.word("scale") == "auto" &&
                                      (restores || (!fixedSize && scale * side > kLargestWhole * 1.001)));
    const double shown = isTiled || fixedSize ? scale : std::min(scale, kLargestWhole / side);
    Size2d size{};
    for (const int axis : {0, 1}) {
        const double own = static_cast<double>(usual[axis]) * shown;
        size[axis] = fixedSize    ? (*fixedSize)[axis]
                     : shown == 1 ? usual[axis]
                                  : 16 * std::max<int64_t>(1, std::llround(own / 16));
        if (isTiled && !fixedSize) size[axis] = std::min(size[axis], restores ? kTileSide / 2 : kTileSide);
        if (findsBoxes) size[axis] = roundUp(size[axis], kCellSide);
    }
    scenes.shape = {channels, size[0], size[1]};
    scenes.schema.framing = isTiled ? Framing{.scale = hasScale ? scale : std::ceil(scale * 100) / 100}
                                    : Framing{.usual = isShared ? usual : Size2d{}};
    const Size2d working = scenes.schema.framing.workingSize(usual, size);
    scenes.schema.tiles =
        std::max(1.0, static_cast<double>(working[0] * working[1]) / static_cast<double>(size[0] * size[1]));
}

}  // namespace espalier
