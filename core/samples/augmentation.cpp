#include "core/samples/augmentation.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace espalier {
namespace {

/// Without a rotation, each pixel is a copy of one other.
void shift(const float* from, std::span<float> picture, Size2d size, const PictureChange& change) {
    for (auto to = picture.begin(); to != picture.end(); from += size[0] * size[1]) {
        for (int64_t row = 0; row < size[0]; ++row) {
            const float* line = from + change.sourceOf(0, row, size) * size[1];
            for (int64_t column = 0; column < size[1]; ++column)
                *to++ = line[change.sourceOf(1, column, size)];
        }
    }
}

void rotate(const float* from, std::span<float> picture, Size2d size, const PictureChange& change) {
    for (int64_t row = 0; row < size[0]; ++row) {
        for (int64_t column = 0; column < size[1]; ++column) {
            const PictureChange::Point source = change.sourceOf({row, column}, size);
            for (int64_t plane = 0; plane < std::ssize(picture); plane += size[0] * size[1]) {
                picture[plane + row * size[1] + column] =
                    source.valueIn(size[1], [&](int64_t offset) { return from[plane + offset]; });
            }
        }
    }
}

void cutOut(std::span<float> picture, Size2d size, const PictureChange& change) {
    const auto& [top, left] = change.cutStart;
    for (int64_t first = 0, area = size[0] * size[1]; first < std::ssize(picture); first += area) {
        const std::span plane = picture.subspan(first, area);
        const float mean = std::reduce(plane.begin(), plane.end()) / static_cast<float>(area);
        for (int64_t row = top; row < top + change.cutSize[0]; ++row)
            std::ranges::fill(plane.subspan(row * size[1] + left, change.cutSize[1]), mean);
    }
}

}  // namespace

Augmentation::Augmentation(const DataSpec& spec, const InputSchema& input)
    : input_(input.name), shape_(input.shape) {
    const Settings options(augmentSettings(), spec.augment);
    mirrors_ = options.word("flip") == "horizontal" || options.word("flip") == "both";
    flipsUpsideDown_ = options.word("flip") == "vertical" || options.word("flip") == "both";
    shift_ = options.number("shift");
    crop_ = options.number("crop");
    zoom_ = options.number("zoom");
    rotate_ = options.number("rotate") * std::numbers::pi / 180;
    brightness_ = options.number("brightness");
    cutOut_ = options.number("cut_out");
    if (input.traits().isRecording && shift_ + options.number("scale") + options.number("noise") > 0)
        recordings_.emplace(options, input);
    active_ = shape_.size() == 3 &&
              (mirrors_ || flipsUpsideDown_ || shift_ + crop_ + zoom_ + rotate_ + brightness_ + cutOut_ > 0);
}

PictureChange Augmentation::changeFor(uint64_t key) const {
    // All are drawn, used or not, so that one setting never changes what another does.
    RandomSequence random(key);
    std::array<double, 12> draws{};
    for (double& draw : draws) draw = 2 * random.uniform() - 1;
    // A crop keeps this share of each side, and may lie anywhere in the picture.
    const double kept = 1 - crop_ * (draws[8] + 1) / 2, leeway = (1 / kept - 1) / 2;
    const double shrunk = kept * std::pow(1 + zoom_, draws[11]);
    PictureChange change{.flipped = {flipsUpsideDown_ && draws[1] < 0, mirrors_ && draws[0] < 0},
                         .cosine = shrunk * std::cos(draws[2] * rotate_),
                         .sine = shrunk * std::sin(draws[2] * rotate_),
                         .brightness = static_cast<float>(1 + draws[5] * brightness_)};
    for (const int axis : {0, 1}) {
        const int64_t side = size()[axis];
        change.shift[axis] =
            std::lround((draws[3 + axis] * shift_ + draws[9 + axis] * leeway) * static_cast<double>(side));
        change.cutSize[axis] = std::lround(cutOut_ * static_cast<double>(side));
        change.cutStart[axis] = static_cast<int64_t>((draws[6 + axis] + 1) / 2 *
                                                     static_cast<double>(side - change.cutSize[axis] + 1));
    }
    return change;
}

void Augmentation::apply(std::span<float> picture, uint64_t key) const {
    const PictureChange change = changeFor(key);
    thread_local std::vector<float> original;
    original.assign(picture.begin(), picture.end());
    (change.rotates() ? rotate : shift)(original.data(), picture, size(), change);
    if (brightness_ > 0) {
        for (float& value : picture) value *= change.brightness;
    }
    if (cutOut_ > 0) cutOut(picture, size(), change);
}

void Augmentation::apply(const Samples& samples, std::span<const int32_t> rows, Backend& backend,
                         Executable& executable, uint64_t key, int64_t firstSample) const {
    if (recordings_) return recordings_->apply(backend, executable, key, firstSample);
    const std::span<float> targets = samples.crop ? executable.realInput(kTargetField) : std::span<float>();
    if (!active_ && targets.empty()) return;
    // The executable asks for one of the two: the changes, or the changed pictures.
    const std::span<PictureChange> changes = executable.pictureChanges();
    for (int64_t index = 0; index < std::ssize(changes); ++index)
        changes[index] = changeFor(mix(key, firstSample + index));
    const std::span<float> batch = executable.realInput(input_);
    const int64_t width = elementCount(shape_);
    const auto work = [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index) {
            const std::span picture = batch.subspan(index * width, width);
            const uint64_t own = mix(key, firstSample + index);
            if (targets.empty()) {
                apply(picture, own);
                continue;
            }
            const size_t values = targets.size() / rows.size();
            const PictureChange change = changeFor(own);
            samples.crop(rows[index], change, own, picture, targets.subspan(index * values, values));
            if (cutOut_ > 0) cutOut(picture, size(), change);
        }
    };
    if (!batch.empty())
        backend.parallelFor(std::ssize(batch) / width, 50 * std::ssize(batch), std::cref(work));
}

void Augmentation::offer(const Samples& samples, Backend& backend) const {
    if (samples.crop || recordings_) return;  // They are changed on the host.

    std::vector<OfferedField> fields;
    for (const Field& field : samples.fields) {
        OfferedField& offered = fields.emplace_back(field.offered(samples.count));
        if (!active_ || field.name != input_) continue;
        offered.augmentedSize = size();
        offered.cutsOut = cutOut_ > 0;
    }
    backend.offer(fields);
}

}  // namespace espalier
