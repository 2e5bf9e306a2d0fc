// A Loop's instructions, rewritten to run over one cache-sized tile with few scratch tiles.
#pragma once

#include "core/cpu/kernels.h"
#include "core/cpu/simd.h"

namespace espalier::cpu {

struct TileProgram {
    static constexpr int kNone = -1;

    /// Stores to an output of the kernel if it names one, or else to a scratch tile.
    struct Step {
        MapRoutine routine;
        std::array<int, 3> operands;
        int value;
        int output = kNone;
        int scratch = kNone;
    };

    /// Values keep the Loop's numbers. After the steps, each result that is not reduced has been
    /// stored, and each value that is to be reduced can still be read.
    std::vector<Step> steps;
    int values = 0;
    int scratchTiles = 0;
    /// In additions per element.
    int cost = 0;
};

TileProgram makeTileProgram(const Loop& loop, const Request& request);

}  // namespace espalier::cpu
