// Random changes to training recordings: a shift in time, a scale for each channel, and noise.
#pragma once

#include "core/base/setting.h"
#include "core/inputs/input.h"
#include "core/runtime/backend.h"

namespace espalier {

class RecordingAugmentation {
public:
    /// `options` are those of augmentSettings().
    RecordingAugmentation(const Settings& options, InputSchema input);

    /// To a batch that has been gathered. Its samples are counted from `firstSample`.
    void apply(Backend& backend, Executable& executable, uint64_t key, int64_t firstSample) const;
    /// To the steps that one recording has. What it does follows from `key` alone.
    void apply(std::span<float> steps, uint64_t key) const;

private:
    void applyToSound(std::span<float> steps, uint64_t key) const;

    InputSchema input_;
    double shift_, scale_, noise_;
};

}  // namespace espalier
