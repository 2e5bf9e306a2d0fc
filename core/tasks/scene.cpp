#include "core/tasks/scene.h"

#include <cmath>

#include "core/base/error.h"

namespace espalier {

BoundingBox BoundingBox::scaled(double down, double across) const {
    return {.left = static_cast<float>(left * across),
            .top = static_cast<float>(top * down),
            .right = static_cast<float>(right * across),
            .bottom = static_cast<float>(bottom * down),
            .label = label,
            .score = score};
}

BoundingBox BoundingBox::clippedTo(Size2d size) const {
    const auto within = [&](float value, int axis) {
        return std::clamp(value, 0.F, static_cast<float>(size[axis]));
    };
    return {.left = within(left, 1),
            .top = within(top, 0),
            .right = within(right, 1),
            .bottom = within(bottom, 0),
            .label = label,
            .score = score};
}

double intersectionOverUnion(const BoundingBox& one, const BoundingBox& other) {
    const double shared = BoundingBox{.left = std::max(one.left, other.left),
                                      .top = std::max(one.top, other.top),
                                      .right = std::min(one.right, other.right),
                                      .bottom = std::min(one.bottom, other.bottom)}
                              .area();
    return shared > 0 ? shared / (one.area() + other.area() - shared) : 0;
}

ClassMask ClassMask::resized(Size2d to) const {
    if (to == size || classes.empty()) return *this;
    const auto nearest = [&](int64_t index, int axis) {
        return (2 * index + 1) * size[axis] / (2 * to[axis]);
    };
    Integers columns(to[1]);
    for (int64_t column = 0; column < to[1]; ++column) columns[column] = nearest(column, 1);
    ClassMask result{to, std::vector<uint8_t>(to[0] * to[1])};
    for (int64_t row = 0; row < to[0]; ++row) {
        const uint8_t* line = &classes[nearest(row, 0) * size[1]];
        std::ranges::transform(columns, &result.classes[row * to[1]],
                               [&](int64_t column) { return line[column]; });
    }
    return result;
}

Size2d Framing::workingSize(Size2d own, Size2d tile) const {
    const auto times = [](int64_t side, double factor) {
        return std::max<int64_t>(1, std::llround(static_cast<double>(side) * factor));
    };
    if (scale > 0) return {times(own[0], scale), times(own[1], scale)};
    if (usual[0] == 0) return tile;
    const double down = static_cast<double>(own[0]) / static_cast<double>(usual[0]),
                 across = static_cast<double>(own[1]) / static_cast<double>(usual[1]);
    const auto [less, more] = std::minmax(down, across);
    return more < kLargerView && more < kOtherProportions * less
               ? tile
               : Size2d{times(tile[0], down), times(tile[1], across)};
}

Json sceneJson(const SceneSchema& scene) {
    const MaskCoding& coding = scene.coding;
    return {{"classes", scene.classes},
            {"scale", scene.framing.scale},
            {"usual_size", scene.framing.usual},
            {"values", coding.values},
            {"indices", coding.indices},
            {"ignored", coding.ignored ? Json(*coding.ignored) : Json()},
            {"numbers_objects", coding.numbersObjects},
            {"mirrors", scene.mirrors},
            {"tiles", scene.tiles},
            {"labelled", scene.labelled},
            {"origin", scene.origin},
            {"spread", scene.spread},
            {"bits", scene.bits}};
}

SceneSchema readScene(const Json& json) {
    SceneSchema scene;
    MaskCoding& coding = scene.coding;
    json.at("classes").get_to(scene.classes);
    scene.framing.scale = json.at("scale");
    json.at("usual_size").get_to(scene.framing.usual);
    json.at("values").get_to(coding.values);
    json.at("indices").get_to(coding.indices);
    if (!json.at("ignored").is_null()) coding.ignored = json["ignored"].get<uint32_t>();
    coding.numbersObjects = json.at("numbers_objects");
    json.at("mirrors").get_to(scene.mirrors);
    scene.tiles = json.at("tiles");
    scene.labelled = json.at("labelled");
    scene.origin = json.at("origin");
    scene.spread = json.at("spread");
    scene.bits = json.at("bits");
    const auto [shorter, longer] = std::ranges::minmax(scene.framing.usual);
    if (scene.framing.scale < 0 || scene.framing.scale > 4 || shorter < 0 || (shorter == 0 && longer > 0) ||
        scene.classes.size() >= ClassMask::kIgnored ||
        (!coding.indices.empty() &&
         (coding.indices.size() != coding.values.size() || std::ranges::max(coding.indices) > 255)))
        throw Error("its description of the pictures is damaged.");
    return scene;
}

}  // namespace espalier
