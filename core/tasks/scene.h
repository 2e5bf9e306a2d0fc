// A scene is a picture whose target lies on it: a mask, boxes, or another picture. This is what a model keeps
// of its scenes.
#pragma once

#include <optional>

#include "core/base/json.h"
#include "core/base/types.h"

namespace espalier {

/// In pixels, from the picture's top left corner.
struct BoundingBox {
    float left = 0, top = 0, right = 0, bottom = 0;
    int32_t label = 0;
    float score = 1;

    float width() const { return right - left; }
    float height() const { return bottom - top; }
    double area() const { return static_cast<double>(std::max(0.F, width())) * std::max(0.F, height()); }
    BoundingBox scaled(double down, double across) const;
    BoundingBox clippedTo(Size2d size) const;
    auto operator<=>(const BoundingBox&) const = default;
};

double intersectionOverUnion(const BoundingBox& one, const BoundingBox& other);

/// A class for each pixel, row by row.
struct ClassMask {
    static constexpr uint8_t kIgnored = 255;

    Size2d size{};
    std::vector<uint8_t> classes;

    /// By nearest neighbour.
    ClassMask resized(Size2d to) const;
    bool operator==(const ClassMask&) const = default;
};

/// How the classes are written in a mask's file.
struct MaskCoding {
    /// Marks a value as 0xRRGGBB. Any other is a grey level or a number.
    static constexpr uint32_t kColour = 0xff00'0000;

    /// By class: its value and, for files with a palette, its index in that.
    std::vector<uint32_t> values, indices;
    std::optional<uint32_t> ignored;
    /// Each object has a number of its own, and all are of the second class.
    bool numbersObjects = false;

    bool operator==(const MaskCoding&) const = default;
};

/// How a picture of any size meets a network of one size.
struct Framing {
    /// A picture this many times the usual size, or this much longer for its width, is another view and no
    /// resized copy.
    static constexpr double kLargerView = 3, kOtherProportions = 1.5;

    /// Pictures are scaled by this and cut into tiles. At 0, each is stretched to the network's size.
    double scale = 0;
    /// The size that the training pictures share. Zeros if they differ.
    Size2d usual{};

    /// What a picture is resized to. Unless that is `tile`, it is then cut into tiles.
    Size2d workingSize(Size2d own, Size2d tile) const;
    bool operator==(const Framing&) const = default;
};

struct SceneSchema {
    Names classes;
    Framing framing;
    MaskCoding coding;
    /// Whether mirroring the rows, and the columns, leaves the classes as they are.
    std::array<bool, 2> mirrors{};
    /// How many tiles would cover a usual picture.
    double tiles = 1;
    /// The share of the training masks' pixels that is not ignored.
    double labelled = 1;
    /// For a picture as the target: the network learns its levels less the origin, over the spread.
    double origin = 0, spread = 1;
    /// Of such a picture's levels; 32 for floats.
    int bits = 8;

    bool operator==(const SceneSchema&) const = default;
};

Json sceneJson(const SceneSchema& scene);
SceneSchema readScene(const Json& json);

}  // namespace espalier
