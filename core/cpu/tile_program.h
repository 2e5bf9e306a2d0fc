// A FusedKernel's instructions, rewritten to run over one cache-sized tile with few scratch tiles.
#pragma once

#include "core/cpu/kernels.h"
#include "core/cpu/simd/simd.h"

namespace espalier::cpu {

class TileProgram {
public:
    /// Values keep the FusedKernel's numbers. One lies in an output of the kernel, or else in a scratch tile.
    struct Home {
        int value, index;
    };

    /// A reduced result that is `running` is combined into a tile that the caller starts and folds. Other
    /// reduced results can be read after run().
    TileProgram(const FusedKernel& fused, const Request& request, const std::vector<bool>& running);

    /// `streams` has one for each value, and says where it is read or to be written.
    void run(const Stream* streams, size_t count) const;

    int values = 0;
    int scratchTiles = 0;
    std::vector<Home> inScratch, inOutputs;
    /// By result, the value that holds what is to be folded.
    std::vector<int> folded;

private:
    /// Links that run in one pass, or a single one.
    struct Pass {
        size_t begin, end;
    };

    void append(Function function, std::array<int, 3> operands, int value);
    std::vector<size_t> lastReads(const std::vector<bool>& running) const;
    void assignScratch(const std::vector<size_t>& lastRead);
    void findChains(const std::vector<size_t>& lastRead);

    std::vector<Link> links_;
    std::vector<MapRoutine> routines_;
    std::vector<Pass> passes_;
    ChainRoutine chain_ = chainRoutine();
};

}  // namespace espalier::cpu
