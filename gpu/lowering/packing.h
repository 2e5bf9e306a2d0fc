// Packs generated parts into few launches, because a small step's time is mostly that of its launches.
#pragma once

#include "gpu/lowering/command.h"

namespace espalier::gpu {

/// Gives the same bits as `commands`. A part may join one that it depends on in two ways: as a later phase,
/// if each block needs only what it wrote itself, or in the epilogue, if it is small.
std::vector<Command> packed(std::vector<Command> commands, uint32_t* finishedBlocks);

}  // namespace espalier::gpu
