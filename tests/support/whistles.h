// Made-up sounds: whistles that rise or fall.
#pragma once

#include "core/data/sounds/sound.h"
#include "tests/support/support.h"

namespace espalier::test {

/// A quarter of a second or a little more, at 8,000 Hz.
Sound whistleOf(bool rises, int seed);
/// Into the folders NAME/rises and NAME/falls.
Path writeWhistles(const Scratch& scratch, const std::string& name, int count);

}  // namespace espalier::test
