// Cuts a matrix product into one block of its result for each thread.
#include "core/cpu/kernels.h"
#include "core/cpu/simd.h"

namespace espalier::cpu {
namespace {

MatrixView viewOf(const float* data, const Shape& shape, bool transposed) {
    return transposed ? MatrixView{data, 1, shape[1]} : MatrixView{data, shape[1], 1};
}

/// Every block reads all its rows and packs all its columns, so squarish blocks repeat least.
Pair chooseGrid(int parts, const Pair& size, const Pair& tiles) {
    Pair best{1, 1};
    int64_t leastCost = INT64_MAX;
    for (int64_t down = 1; down <= std::min<int64_t>(parts, tiles[0]); ++down) {
        const int64_t across = std::min(parts / down, tiles[1]);
        const int64_t rows = divideUp(tiles[0], down) * size[0] / tiles[0];
        const int64_t columns = divideUp(tiles[1], across) * size[1] / tiles[1];
        const int64_t cost = (rows + 16) * (columns + 8);
        if (cost < leastCost) std::tie(leastCost, best) = std::pair{cost, Pair{down, across}};
    }
    return best;
}

}  // namespace

HostKernel prepare(const op::Matmul& op, const Request& request) {
    const ProductRoutine routine = productRoutine();
    const Pair size{request.output()[0], request.output()[1]};
    const int64_t depth = request.input(0)[op.transposeLeft ? 0 : 1];
    const Pair tiles{divideUp(size[0], routine.tileRows), divideUp(size[1], routine.tileColumns)};
    const int64_t additions = size[0] * roundUp(size[1], routine.tileColumns) * depth / 3;
    const Pair grid = chooseGrid(request.partsFor(additions, tiles[0] * tiles[1]), size, tiles);
    const auto parts = static_cast<int>(grid[0] * grid[1]);

    const auto run = [=, &kernel = request.kernel](const KernelMemory& memory) {
        const MatrixView left = viewOf(memory.input<float>(0), kernel.inputs[0].shape, op.transposeLeft);
        const MatrixView right = viewOf(memory.input<float>(1), kernel.inputs[1].shape, op.transposeRight);
        const auto edge = [&](int axis, int64_t block) {
            const int64_t tile = axis == 0 ? routine.tileRows : routine.tileColumns;
            return std::min(size[axis], tiles[axis] * block / grid[axis] * tile);
        };
        inParallel(parts, parts, [&](int part, int64_t, int64_t) {
            const int64_t row = edge(0, part / grid[1]);
            const int64_t column = edge(1, part % grid[1]);
            routine.run(
                {left.from(row, 0), right.from(0, column), memory.output<float>() + row * size[1] + column,
                 size[1], edge(0, part / grid[1] + 1) - row, edge(1, part % grid[1] + 1) - column, depth},
                reinterpret_cast<float*>(memory.workspace) + part * routine.workspaceFloats);
        });
    };
    return {run, parts * routine.workspaceFloats * sizeof(float)};
}

}  // namespace espalier::cpu
