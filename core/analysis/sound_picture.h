// A sound's spectrogram, to look at.
#pragma once

#include <span>

#include "core/runtime/backend.h"

namespace espalier {

/// [bands, frames], from 0 for silence to 1 for the loudest cell.
Array spectrogramToShow(std::span<const float> sound, int64_t sampleRate);

}  // namespace espalier
