// Winograd's F(4×4, 3×3): a tile of 4×4 outputs takes 36 multiplications for each pair of channels, not 144.
// A run of tiles is transformed into 36 planes, and each plane is one matrix product.
#include <algorithm>

#include "core/cpu/convolution/method.h"

namespace espalier::cpu {

ConvMethod winogradMethod(op::ConvSide result, const Sliding& sliding) {
    const ProductRoutine product = productRoutine();
    const WinogradRoutines routines = winogradRoutines();
    const int64_t channels = sliding.channels;
    const int64_t filters = sliding.filters;
    const Size2d grid{divideUp(sliding.output[0], kWinogradTile), divideUp(sliding.output[1], kWinogradTile)};
    const int64_t tiles = sliding.samples * grid[0] * grid[1];
    // The planes should stay in cache, but each run goes through all the weights again.
    const int64_t longest = std::min(tiles, channels * filters > 4096 ? int64_t{96} : int64_t{48});
    // The odd cache line keeps the planes out of each other's cache sets.
    const auto planeFloats = [&](int64_t width) {
        return roundUp(longest * width, 2 * kMostLanes) + kMostLanes;
    };
    const Size2d origin{-sliding.window.padBefore[0], -sliding.window.padBefore[1]};
    const Tiling image{sliding.image, grid, origin, channels, planeFloats(channels)};
    const Tiling output{sliding.output, grid, {}, filters, planeFloats(filters)};

    const auto run = [=](const ConvCall& call) {
        float* const ofImage = call.workspace + product.workspaceFloats;
        float* const ofOutput = ofImage + kWinogradPlanes * image.planeFloats;
        const int64_t length = divideUp(call.end - call.begin, divideUp(call.end - call.begin, longest));
        for (int64_t first = call.begin; first < call.end; first += length) {
            const int64_t count = std::min(length, call.end - first);
            const IndexRange range{first, first + count};
            routines.fromImage(image, range, call.first, ofImage);
            if (result == op::ConvSide::Weight) routines.fromOutput(output, range, call.second, ofOutput);
            for (int64_t plane = 0; plane < kWinogradPlanes; ++plane) {
                const float* const left = ofImage + plane * image.planeFloats;
                float* const points = ofOutput + plane * output.planeFloats;
                const int64_t weights = plane * channels * filters;
                if (result == op::ConvSide::Weight) {
                    product.run({{left, 1, channels},
                                 {points, filters, 1},
                                 call.out + weights,
                                 filters,
                                 channels,
                                 filters,
                                 count,
                                 true},
                                call.workspace);
                    continue;
                }
                const MatrixView right =
                    call.hasPackedWeights
                        ? product.packedView(call.second + plane * product.packedFloats(channels, filters),
                                             channels)
                        : MatrixView{call.second + weights, filters, 1};
                product.run({{left, channels, 1}, right, points, filters, count, filters, channels},
                            call.workspace);
            }
            if (result == op::ConvSide::Output)
                routines.toOutput(output, range, ofOutput, call.out, call.epilogue);
        }
    };
    return {tiles, product.workspaceFloats + kWinogradPlanes * (image.planeFloats + output.planeFloats), run};
}

}  // namespace espalier::cpu
