// One sound in memory: read from a file, resampled, and written as WAV.
#pragma once

#include <string>
#include <vector>

#include "core/project/project.h"

namespace espalier {

/// The mean of its channels, from -1 to 1.
struct Sound {
    std::vector<float> steps;
    int64_t rate = 0;

    double seconds() const { return static_cast<double>(steps.size()) / static_cast<double>(rate); }
};

/// Also for formats that cannot be read, so that those are named and not passed over.
bool isSoundName(const Path& path);
/// Throws an Error, which does not name the file, if it is damaged, cut short or past the limit.
Sound readSound(const Path& path);
/// By band-limited sinc interpolation, which keeps nine tenths of the band.
Sound resampled(Sound sound, int64_t rate);
/// With 16 bits.
std::string wavBytes(const Sound& sound);

}  // namespace espalier
