#include "core/samples/recording_augmentation.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace espalier {

RecordingAugmentation::RecordingAugmentation(const Settings& options, InputSchema input)
    : input_(std::move(input)),
      shift_(options.number("shift")),
      scale_(options.number("scale")),
      noise_(options.number("noise")) {}

void RecordingAugmentation::apply(std::span<float> steps, uint64_t key) const {
    if (input_.as<SequenceInput>().sampleRate > 0) return applyToSound(steps, key);
    const std::vector<ColumnSchema>& channels = input_.as<SequenceInput>().channels;
    const int64_t width = input_.shape[1], length = std::ssize(steps) / width;
    RandomSequence random(key);
    const auto draw = [&] { return 2 * random.uniform() - 1; };
    const int64_t shift = std::lround(draw() * shift_ * static_cast<double>(length));
    thread_local std::vector<float> original;
    original.assign(steps.begin(), steps.end());
    for (int64_t index = 0; index < width; ++index) {
        const ColumnSchema channel =
            channels.empty() ? ColumnSchema()
                             : ColumnSchema{.origin = channels[index].origin, .scale = channels[index].scale};
        // Uniform noise of this reach has the wanted deviation, and is quicker to draw than normal noise.
        const double factor = 1 + draw() * scale_,
                     reach = channel.scale > 0 ? std::sqrt(3.0) * noise_ / channel.scale : 0;
        // A sensor's gain acts about zero. Far from zero, that would swamp the signal.
        const double pivot = std::abs(channel.origin) * channel.scale < 4 ? 0 : channel.origin;
        for (int64_t step = 0; step < length; ++step) {
            const double value = original[std::clamp<int64_t>(step - shift, 0, length - 1) * width + index];
            steps[step * width + index] =
                static_cast<float>(pivot + (value - pivot) * factor + draw() * reach);
        }
    }
}

void RecordingAugmentation::applyToSound(std::span<float> steps, uint64_t key) const {
    RandomSequence random(key);
    const auto draw = [&] { return 2 * random.uniform() - 1; };
    const int64_t shift = std::lround(draw() * shift_ * static_cast<double>(steps.size()));
    if (shift > 0) std::fill(steps.begin(), std::shift_right(steps.begin(), steps.end(), shift), 0.F);
    if (shift < 0) std::fill(std::shift_left(steps.begin(), steps.end(), -shift), steps.end(), 0.F);
    const double loudness = std::sqrt(std::inner_product(steps.begin(), steps.end(), steps.begin(), 0.0) /
                                      static_cast<double>(steps.size()));
    // Half stay clean, as the sounds to predict may be.
    const double gain = 1 + draw() * scale_,
                 reach = std::sqrt(3.0) * noise_ * loudness * std::max(0.0, draw());
    for (float& value : steps)
        value = static_cast<float>(gain * (reach > 0 ? value + draw() * reach : value));
}

void RecordingAugmentation::apply(Backend& backend, Executable& executable, uint64_t key,
                                  int64_t firstSample) const {
    const std::span<float> batch = executable.realInput(input_.name);
    const std::span<int32_t> lengths = executable.indexInput(SequenceInput::lengthFeed(input_));
    const auto work = [&](int64_t begin, int64_t end) {
        for (int64_t index = begin; index < end; ++index)
            apply(batch.subspan(index * elementCount(input_.shape), lengths[index] * input_.shape[1]),
                  mix(key, firstSample + index));
    };
    if (!batch.empty()) backend.parallelFor(std::ssize(lengths), 30 * std::ssize(batch), std::cref(work));
}

}  // namespace espalier
