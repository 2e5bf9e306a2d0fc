// Random changes to training pictures and recordings, so that a network sees each a little differently every
// time.
#pragma once

#include "core/project/schema.h"
#include "core/samples/recording_augmentation.h"
#include "core/samples/samples.h"

namespace espalier {

class Augmentation {
public:
    /// It changes nothing.
    Augmentation() = default;
    /// Only a recording, or an input of [channels, height, width], is changed.
    Augmentation(const DataSpec& spec, const InputSchema& input);

    bool isActive() const { return active_; }
    /// What it does follows from `key` alone.
    void apply(std::span<float> picture, uint64_t key) const;
    /// To a batch that has been gathered from these rows. Its samples are counted from `firstSample`.
    void apply(const Samples& samples, std::span<const int32_t> rows, Backend& backend,
               Executable& executable, uint64_t key, int64_t firstSample) const;

    /// Offers the fields to a backend, which from then on serves these samples alone.
    void offer(const Samples& samples, Backend& backend) const;

    PictureChange changeFor(uint64_t key) const;

private:
    Size2d size() const { return {shape_[1], shape_[2]}; }

    std::string input_;
    Shape shape_;
    bool active_ = false, mirrors_ = false, flipsUpsideDown_ = false;
    double shift_ = 0, crop_ = 0, zoom_ = 0, rotate_ = 0, brightness_ = 0, cutOut_ = 0;
    std::optional<RecordingAugmentation> recordings_;
};

}  // namespace espalier
