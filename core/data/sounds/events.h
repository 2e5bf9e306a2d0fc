// Finds where something is to be heard in a sound.
#pragma once

#include "core/data/sounds/sound.h"

namespace espalier {

/// In steps.
struct Stretch {
    int64_t first, end;
};

bool isSilent(const Sound& sound);
/// The whole, if that has no more than `most` steps.
Stretch loudestStretch(const Sound& sound, int64_t most);
/// What stands out of the background, or else everything, in stretches of up to `most` steps.
std::vector<Stretch> eventsIn(const Sound& sound, int64_t most);
/// All of it, in stretches of `most` steps. The last may overlap the one before it.
std::vector<Stretch> piecesOf(const Sound& sound, int64_t most);
Sound partOf(const Sound& sound, Stretch stretch);

}  // namespace espalier
