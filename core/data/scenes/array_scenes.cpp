#include "core/data/scenes/array_scenes.h"

#include "core/base/moments.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/scenes/framing.h"
#include "core/data/scenes/mask_reading.h"
#include "core/data/scenes/scene_stages.h"

namespace espalier {
namespace {

struct Planes {
    int64_t count;
    bool areLast;
};

/// None unless each target has the pictures' size.
std::optional<Planes> planesIn(const StoredArray& targets, Size2d size) {
    const Shape& shape = targets.shape;
    if (targets.kind == StoredArray::Kind::Text || shape.size() < 3 || shape.size() > 4) return std::nullopt;
    if (Size2d{shape[1], shape[2]} == size) return Planes{shape.size() == 4 ? shape[3] : 1, true};
    return shape.size() == 4 && Size2d{shape[2], shape[3]} == size ? std::optional(Planes{shape[1], false})
                                                                   : std::nullopt;
}

/// Whole numbers that mostly repeat their neighbours.
bool holdsMasks(const StoredArray& targets, Planes planes) {
    const int64_t count = std::min<int64_t>(elementCount(targets.shape), 1 << 22),
                  step = planes.areLast ? planes.count : 1;
    int64_t repeats = 0;
    for (int64_t index = step; index < count; ++index) {
        const double value = targets.numberAt(index);
        if (std::abs(value - std::round(value)) > 0 || (planes.count > 1 && value > 1)) return false;
        repeats += value == targets.numberAt(index - step) ? 1 : 0;
    }
    return 3 * repeats > 2 * count;
}

/// `values` have `shape`, and are resized.
RowSource resizedPlanes(std::vector<float> values, const Shape& shape, Size2d size) {
    return withLanes(resizedRows(rowsOfPlanes(std::move(values), {shape[1], shape[2]}), size), shape[0]);
}

void addTargetArray(Scenes& scenes, const std::shared_ptr<const StoredArray>& array, Planes planes,
                    const Reading& reading) {
    const Size2d size = scenes.sizes.front();
    if (scenes.task == &segmentationTask()) {
        MaskSources sources{
            .read = [=](int32_t row) { return maskInArray(array, size, row, planes.count, planes.areLast); }};
        for (size_t row = 0; row < scenes.sizes.size(); ++row)
            sources.pictures.push_back(fmt::format("index {}", row));
        sources.masks = sources.pictures;
        return addMasks(scenes, sources, reading);
    }
    if (reading.known != nullptr && planes.count != reading.known->target.shape.front())
        throw Error("its targets have {}, but the model gives {}.", counted(planes.count, "channel"),
                    reading.known->target.shape.front());
    scenes.annotated = allRows(static_cast<int32_t>(scenes.sizes.size()));
    scenes.wantedChannels = planes.count;
    scenes.schema.bits = array->holdsBytes() ? 8 : 32;
    scenes.stamp = hashBytes({reinterpret_cast<const char*>(array->bytes.data()), array->bytes.size()});
    scenes.wanted = [=](int32_t row, Size2d wanted) {
        const int64_t area = size[0] * size[1];
        std::vector<float> values(planes.count * area);
        for (int64_t cell = 0; cell < std::ssize(values); ++cell)
            values[cell] = static_cast<float>(
                array->numberAt(row * std::ssize(values) +
                                (planes.areLast ? cell % area * planes.count + cell / area : cell)) /
                (array->holdsBytes() ? 255 : 1));
        return resizedPlanes(std::move(values), {planes.count, size[0], size[1]}, wanted);
    };
}

}  // namespace

std::optional<Scenes> scenesInArrays(Field& pixels, const Shape& shape, std::optional<StoredArray>& targets,
                                     const Reading& reading) {
    const Size2d size{shape[1], shape[2]};
    const std::optional<Planes> planes = targets ? planesIn(*targets, size) : std::nullopt;
    const Task* task = reading.known != nullptr ? reading.known->target.task : reading.spec.task();
    if (planes && reading.known == nullptr && (task == nullptr || task == &regressionTask()))
        task = task == nullptr && holdsMasks(*targets, *planes) ? &segmentationTask() : &restorationTask();
    if (task == nullptr || task->targetCells() != TargetCells::Annotations) return std::nullopt;
    if (task == &detectionTask()) throw Error("boxes need picture files, and this is an array.");

    const auto own = std::make_shared<const Field>(std::move(pixels));
    const auto* bytes = std::get_if<Field::Pixels>(&own->values);
    Scenes scenes = scenesFor(*task, reading);
    scenes.sizes.assign(
        (bytes != nullptr ? (*bytes)->size() : std::get<Field::Reals>(own->values).size()) / own->width,
        size);
    scenes.picture = [own, shape](int32_t row, Size2d wanted) {
        std::vector<float> values(own->width);
        own->read(row, values);
        return resizedPlanes(std::move(values), shape, wanted);
    };
    if (planes && targets && reading.wantsTargets)
        addTargetArray(scenes, std::make_shared<const StoredArray>(std::move(*targets)), *planes, reading);
    if (reading.known == nullptr) chooseFraming(scenes, shape[0], reading.spec);
    scenes.overview = {own->name, elementCount(scenes.shape),
                       Field::Decoder<float>([own, picture = scenes.picture, tile = scenes.tile(), size](
                                                 int32_t row, std::span<float> out) {
                           if (tile == size) return own->read(row, out);
                           std::ranges::copy(planesOf(picture(row, tile)), out.begin());
                       })};
    return scenes;
}

void requireLikeLevels(const Scenes& scenes, const ImageInput& input) {
    RunningMoments running;
    std::vector<float> values(scenes.overview.width);
    for (const int32_t row : someOf(allRows(static_cast<int32_t>(scenes.sizes.size())), 20)) {
        scenes.overview.read(row, values);
        for (const float value : values) running.add(value);
    }
    const double own = std::abs(running.moments().mean) + running.moments().deviation,
                 usual = std::abs(input.mean) + input.deviation;
    if (own > 0 && std::max(own / usual, usual / own) > 40)
        throw Error("its values are about {:.2g}, but the model was trained on values of about {:.2g}, with "
                    "bytes counted from 0 to 1. Give it the type and the range of the training array.",
                    own, usual);
}

}  // namespace espalier
