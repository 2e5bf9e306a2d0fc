// Log-mel spectrograms, made of two convolutions with fixed weights.
#pragma once

#include "core/graph/graph.h"

namespace espalier {

struct MelScale {
    int64_t sampleRate, bands = 40;
    /// In seconds.
    double window = 0.025, hop = 0.01;
    /// A share of half the sample rate.
    double highest = 0.9;
    /// In decibels below the loudest cell.
    double range = 60;
    bool isRelative = true;
};

/// Both are [N, ..., frames]. With no mask on the sound, there is none here.
struct Spectrogram {
    Tensor decibels, mask;
};

/// `sound` is [N, steps, 1], with zeros where `mask`, which may be none, has them.
Spectrogram spectrogramOf(Tensor sound, Tensor mask, const MelScale& scale);

}  // namespace espalier
