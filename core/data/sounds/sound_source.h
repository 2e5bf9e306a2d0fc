// Sounds as a source of samples.
#pragma once

#include "core/data/sounds/sound.h"
#include "core/inputs/input.h"
#include "core/samples/samples.h"

namespace espalier {

/// One sample for a model of sounds: the loudest stretch that it takes.
Samples sampleOfSound(const InputSchema& input, const Sound& sound);
/// What the network gets of a row.
Sound soundOf(const Samples& samples, const InputSchema& input, int32_t row);

}  // namespace espalier
