#include "core/data/scenes/crops.h"

#include <cstring>
#include <ranges>

#include "core/base/random.h"
#include "core/data/images/cache_folder.h"
#include "core/data/io/files.h"
#include "core/system/file_descriptor.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

/// In memory while it is small, and else in a nameless file in the user's cache.
class ScratchSpace {
public:
    void reserve(int64_t bytes, double mostBytes) {
        constexpr int64_t kMostInMemory = 400 << 20;
        if (bytes <= kMostInMemory) return memory_.resize(bytes);
        if (static_cast<double>(bytes) > mostBytes)
            throw Error("at this scale the pictures take {:.1f} GB, and the cache is limited to {:g} GB. "
                        "Lower data.scale, or raise data.cache_gb.",
                        static_cast<double>(bytes) / 1e9, mostBytes / 1e9);
        file_ = FileDescriptor(preparedCacheFolder(), FileDescriptor::Use::Nameless);
    }

    template <class T>
    void write(int64_t offset, std::span<T> values) {
        if (!memory_.empty()) {
            std::memcpy(&memory_[offset], values.data(), values.size_bytes());
        } else if (!file_.write(values.data(), offset, static_cast<int64_t>(values.size_bytes()))) {
            throw Error("the cache of pictures in {} cannot be written. Make room there.",
                        named(cacheHome()));
        }
    }

    template <class T>
    void read(int64_t offset, std::span<T> values) const {
        if (!memory_.empty()) {
            std::memcpy(values.data(), &memory_[offset], values.size_bytes());
        } else if (!file_.read(values.data(), offset, static_cast<int64_t>(values.size_bytes()))) {
            throw Error("the cache of pictures in {} cannot be read.", named(cacheHome()));
        }
    }

private:
    std::vector<char> memory_;
    FileDescriptor file_;
};

/// Down and across, from the corner of a picture.
using Spot = std::array<double, 2>;

/// Where a crop lies in its picture.
struct View {
    Spot centre;
    Size2d size;
    PictureChange change;

    Spot inPicture(Spot inCrop) const {
        const double y = (inCrop[0] - static_cast<double>(size[0]) / 2) * (change.flipped[0] ? -1 : 1),
                     x = (inCrop[1] - static_cast<double>(size[1]) / 2) * (change.flipped[1] ? -1 : 1);
        return {centre[0] + change.cosine * y - change.sine * x,
                centre[1] + change.sine * y + change.cosine * x};
    }

    Spot inCrop(Spot inPicture) const {
        const double y = inPicture[0] - centre[0], x = inPicture[1] - centre[1],
                     square = change.cosine * change.cosine + change.sine * change.sine;
        return {(change.cosine * y + change.sine * x) / square * (change.flipped[0] ? -1 : 1) +
                    static_cast<double>(size[0]) / 2,
                (change.cosine * x - change.sine * y) / square * (change.flipped[1] ? -1 : 1) +
                    static_cast<double>(size[1]) / 2};
    }
};

/// The smallest box around the corners of `box`, once they are moved.
BoundingBox around(const BoundingBox& box, const std::function<Spot(Spot)>& move) {
    BoundingBox all{
        .left = HUGE_VALF, .top = HUGE_VALF, .right = -HUGE_VALF, .bottom = -HUGE_VALF, .label = box.label};
    for (const Spot corner :
         {Spot{box.top, box.left}, {box.top, box.right}, {box.bottom, box.left}, {box.bottom, box.right}}) {
        const Spot moved = move(corner);
        const auto y = static_cast<float>(moved[0]), x = static_cast<float>(moved[1]);
        all = {.left = std::min(all.left, x),
               .top = std::min(all.top, y),
               .right = std::max(all.right, x),
               .bottom = std::max(all.bottom, y),
               .label = box.label};
    }
    return all;
}

/// A rectangle of a picture, as [height, width, lanes].
template <class T>
struct Patch {
    Size2d first{}, size{};
    int64_t lanes = 1;
    std::vector<T> values;
};

/// Calls `visit` with each pixel of the crop that lies on the picture, and with its centre in the patch.
template <class T, class Visit>
void forEachPixel(const View& view, const Patch<T>& patch, Visit visit) {
    const Spot origin = view.inPicture({0.5, 0.5}), below = view.inPicture({1.5, 0.5}),
               beside = view.inPicture({0.5, 1.5});
    const Spot size{static_cast<double>(patch.size[0]), static_cast<double>(patch.size[1])};
    for (int64_t row = 0, pixel = 0; row < view.size[0]; ++row) {
        double y = origin[0] - static_cast<double>(patch.first[0]) +
                   static_cast<double>(row) * (below[0] - origin[0]),
               x = origin[1] - static_cast<double>(patch.first[1]) +
                   static_cast<double>(row) * (below[1] - origin[1]);
        for (int64_t column = 0; column < view.size[1]; ++column, ++pixel) {
            if (y >= 0 && x >= 0 && y < size[0] && x < size[1]) visit(pixel, y, x);
            y += beside[0] - origin[0];
            x += beside[1] - origin[1];
        }
    }
}

/// What lies beyond the picture is `fill`, as it is in a prediction.
void resample(const Patch<float>& patch, const View& view, float fill, std::span<float> out) {
    const int64_t area = view.size[0] * view.size[1], lanes = patch.lanes;
    const float brightness = view.change.brightness;
    std::ranges::fill(out, fill);
    forEachPixel(view, patch, [&](int64_t pixel, double y, double x) {
        const double row = std::max(y - 0.5, 0.0), column = std::max(x - 0.5, 0.0);
        const auto top = static_cast<int64_t>(row), left = static_cast<int64_t>(column);
        const auto lower = static_cast<float>(row - static_cast<double>(top)),
                   further = static_cast<float>(column - static_cast<double>(left));
        const int64_t down = top + 1 < patch.size[0] ? patch.size[1] * lanes : 0,
                      across = left + 1 < patch.size[1] ? lanes : 0;
        const float* from = &patch.values[(top * patch.size[1] + left) * lanes];
        for (int64_t lane = 0; lane < lanes; ++lane, ++from) {
            const float upper = from[0] + further * (from[across] - from[0]),
                        under = from[down] + further * (from[down + across] - from[down]);
            out[lane * area + pixel] = (upper + lower * (under - upper)) * brightness;
        }
    });
}

class Cropper {
public:
    Cropper(std::shared_ptr<const Scenes> scenes, const Schema& schema, const Rows& rows, double cacheBytes,
            const OnProgress& onProgress)
        : scenes_(std::move(scenes)),
          grid_(schema.target.shape),
          fill_(static_cast<float>(schema.inputs.front().kind().channelScaling().mean.front())),
          kept_(scenes_->sizes.size()) {
        int64_t bytes = 0;
        for (const int32_t row : rows) {
            Kept& kept = kept_[row];
            // A picture that is stretched in training is so for its loss, however large it is.
            kept.size = isTiled() ? scenes_->workingSize(row) : scenes_->tile();
            const int64_t area = kept.size[0] * kept.size[1];
            kept.picture = bytes;
            kept.target = bytes += isTiled() ? area * scenes_->shape[0] * kFloatBytes : 0;
            bytes += area * (scenes_->mask ? 1 : scenes_->wantedChannels * kFloatBytes);
        }
        space_.reserve(bytes, cacheBytes);
        forEachRow(rows, onProgress, [&](int32_t row) { keep(row); });
    }

    int64_t targetWidth() const {
        return (scenes_->mask ? 1 : scenes_->wanted ? grid_[0] : grid_[0] + 1) * grid_[1] * grid_[2];
    }

    /// For validation.
    View fixedView(int32_t row) const {
        const Kept& kept = kept_[row];
        return viewAround(kept,
                          kept.anchors.empty() ? Spot{static_cast<double>(kept.size[0]) / 2,
                                                      static_cast<double>(kept.size[1]) / 2}
                                               : kept.anchors.front(),
                          {});
    }

    View randomView(int32_t row, const PictureChange& change, uint64_t key) const {
        const Kept& kept = kept_[row];
        RandomSequence random(mix(key, hashBytes("crop")));
        const bool isAnchored = !kept.anchors.empty() && random.uniform() > kept.labelledShare / 2;
        Spot centre = isAnchored ? kept.anchors[random.below(std::ssize(kept.anchors))] : Spot{};
        for (const int axis : {0, 1})
            centre[axis] += isAnchored
                                ? (random.uniform() - 0.5) * 0.8 * static_cast<double>(scenes_->tile()[axis])
                                : random.uniform() * static_cast<double>(kept.size[axis]);
        return viewAround(kept, centre, change);
    }

    void cropPicture(int32_t row, const View& view, std::span<float> out) const {
        if (kept_[row].size[0] == 0) return scenes_->overview.read(row, out);
        if (isTiled())
            return resample(patchUnder<float>(view, row, kept_[row].picture, scenes_->shape[0]), view, fill_,
                            out);
        const int64_t lanes = scenes_->shape[0], area = view.size[0] * view.size[1];
        scenes_->overview.read(row, out);
        Patch<float> whole{.size = view.size, .lanes = lanes, .values = std::vector<float>(out.size())};
        for (int64_t lane = 0; lane < lanes; ++lane) {
            for (int64_t pixel = 0; pixel < area; ++pixel)
                whole.values[pixel * lanes + lane] = out[lane * area + pixel];
        }
        resample(whole, view, fill_, out);
    }

    void cropTarget(int32_t row, const View& view, std::span<float> out) const {
        std::ranges::fill(out, scenes_->mask ? -1.F : 0.F);
        if (kept_[row].size[0] == 0) return;
        if (scenes_->mask) {
            const Patch<uint8_t> patch = patchUnder<uint8_t>(view, row, kept_[row].target, 1);
            forEachPixel(view, patch, [&](int64_t pixel, double y, double x) {
                const uint8_t label =
                    patch.values[static_cast<int64_t>(y) * patch.size[1] + static_cast<int64_t>(x)];
                if (label != ClassMask::kIgnored) out[pixel] = label;
            });
        } else if (scenes_->wanted) {
            const auto origin = static_cast<float>(scenes_->schema.origin),
                       spread = static_cast<float>(scenes_->schema.spread);
            resample(patchUnder<float>(view, row, kept_[row].target, scenes_->wantedChannels), view, origin,
                     out);
            for (float& value : out) value = (value - origin) / spread;
        } else {
            paintBoxGrid(boxesIn(view, row), grid_, out);
        }
    }

private:
    static constexpr int64_t kFloatBytes = sizeof(float);

    /// One scene at its working size.
    struct Kept {
        Size2d size{};
        /// In the scratch space.
        int64_t picture = 0, target = 0;
        std::vector<BoundingBox> boxes;
        /// Spots on objects of each class, and how much of the picture is labelled.
        std::vector<Spot> anchors;
        double labelledShare = 1;
    };

    bool isTiled() const { return scenes_->schema.framing.scale > 0; }

    void keepRows(const RowSource& rows, int64_t offset) {
        std::vector<float> line(rows.width * rows.lanes);
        for (int row = 0; row < rows.height; ++row) {
            rows.read(row, line);
            space_.write(offset + row * std::ssize(line) * kFloatBytes, std::span(line));
        }
    }

    void keep(int32_t row) {
        Kept& kept = kept_[row];
        if (isTiled()) keepRows(scenes_->picture(row, kept.size), kept.picture);
        if (scenes_->wanted) return keepRows(scenes_->wanted(row, kept.size), kept.target);
        if (scenes_->mask) {
            const ClassMask mask = scenes_->mask(row).resized(kept.size);
            space_.write(kept.target, std::span(mask.classes));
            if (isTiled()) findAnchors(mask, kept);
            return;
        }
        const Size2d own = scenes_->sizes[row];
        for (const BoundingBox& given : scenes_->boxes[row]) {
            const BoundingBox& box = kept.boxes.emplace_back(
                given.scaled(static_cast<double>(kept.size[0]) / static_cast<double>(own[0]),
                             static_cast<double>(kept.size[1]) / static_cast<double>(own[1])));
            if (isTiled()) kept.anchors.push_back({box.top + box.height() / 2, box.left + box.width() / 2});
        }
    }

    /// As many for each class, the rarest first, so that a few strokes or a rare class are not missed.
    static void findAnchors(const ClassMask& mask, Kept& kept) {
        constexpr int64_t kForAClass = 200;
        std::array<int64_t, 256> areas{}, seen{};
        for (const uint8_t label : mask.classes) ++areas[label];
        kept.labelledShare =
            1 - static_cast<double>(areas[ClassMask::kIgnored]) / static_cast<double>(mask.classes.size());
        std::multimap<int64_t, Spot> anchors;
        for (int64_t pixel = 0; pixel < std::ssize(mask.classes); ++pixel) {
            const uint8_t label = mask.classes[pixel];
            seen[label] += kForAClass;
            if (label == ClassMask::kIgnored || seen[label] < areas[label]) continue;
            seen[label] %= areas[label];
            const int64_t row = pixel / mask.size[1];
            anchors.emplace(areas[label],
                            Spot{static_cast<double>(row), static_cast<double>(pixel % mask.size[1])});
        }
        std::ranges::copy(std::views::values(anchors), std::back_inserter(kept.anchors));
    }

    /// On whole pixels, and within the picture but for the change's own shift.
    View viewAround(const Kept& kept, Spot wanted, const PictureChange& change) const {
        View view{.size = scenes_->tile(), .change = change};
        for (const int axis : {0, 1}) {
            const int64_t first =
                std::clamp<int64_t>(std::llround(wanted[axis]) - view.size[axis] / 2, 0,
                                    std::max<int64_t>(0, kept.size[axis] - view.size[axis]));
            view.centre[axis] =
                static_cast<double>(first - change.shift[axis]) + static_cast<double>(view.size[axis]) / 2;
        }
        return view;
    }

    template <class T>
    Patch<T> patchUnder(const View& view, int32_t row, int64_t offset, int64_t lanes) const {
        const Size2d size = kept_[row].size;
        const BoundingBox crop{.left = -2,
                               .top = -2,
                               .right = static_cast<float>(view.size[1] + 2),
                               .bottom = static_cast<float>(view.size[0] + 2)};
        const BoundingBox reach =
            around(crop, [&](Spot spot) { return view.inPicture(spot); }).clippedTo(size);
        Patch<T> patch{.first = {static_cast<int64_t>(reach.top), static_cast<int64_t>(reach.left)},
                       .lanes = lanes};
        patch.size = {std::llround(std::ceil(reach.bottom)) - patch.first[0],
                      std::llround(std::ceil(reach.right)) - patch.first[1]};
        const int64_t width = patch.size[1] * lanes;
        patch.values.resize(patch.size[0] * width);
        for (int64_t line = 0; width > 0 && line < patch.size[0]; ++line)
            space_.read(offset + ((patch.first[0] + line) * size[1] + patch.first[1]) * lanes *
                                     static_cast<int64_t>(sizeof(T)),
                        std::span(patch.values).subspan(line * width, width));
        return patch;
    }

    std::vector<BoundingBox> boxesIn(const View& view, int32_t row) const {
        constexpr double kLeastShown = 0.25;
        std::vector<BoundingBox> boxes;
        for (const BoundingBox& box : kept_[row].boxes) {
            const BoundingBox moved = around(box, [&](Spot spot) { return view.inCrop(spot); }),
                              shown = moved.clippedTo(view.size);
            if (shown.area() > kLeastShown * moved.area()) boxes.push_back(shown);
        }
        return boxes;
    }

    std::shared_ptr<const Scenes> scenes_;
    Shape grid_;
    float fill_;
    std::vector<Kept> kept_;
    ScratchSpace space_;
};

}  // namespace

void addCrops(Samples& samples, const Schema& schema, const Rows& rows, const DataSpec& spec,
              const OnProgress& onProgress) {
    const auto cropper = std::make_shared<const Cropper>(
        samples.scenes, schema, rows,
        Settings(dataSettings("images"), spec.settings).number("cache_gb") * 1e9, onProgress);
    Field& pixels = samples.fields.front();
    if (samples.scenes->schema.framing.scale > 0)
        pixels.values = Field::Decoder<float>([cropper](int32_t row, std::span<float> out) {
            cropper->cropPicture(row, cropper->fixedView(row), out);
        });
    samples.fields.push_back({schema.target.field, cropper->targetWidth(),
                              Field::Decoder<float>([cropper](int32_t row, std::span<float> out) {
                                  cropper->cropTarget(row, cropper->fixedView(row), out);
                              })});
    samples.crop = [cropper](int32_t row, const PictureChange& change, uint64_t key, std::span<float> picture,
                             std::span<float> target) {
        const View view = cropper->randomView(row, change, key);
        cropper->cropPicture(row, view, picture);
        cropper->cropTarget(row, view, target);
    };
}

}  // namespace espalier
