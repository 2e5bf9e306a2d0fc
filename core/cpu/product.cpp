// Cuts a matrix product into one block of its result for each thread, or shares out a stack of products.
#include "core/cpu/kernels.h"
#include "core/cpu/simd.h"

namespace espalier::cpu {
namespace {

MatrixView viewOf(const float* data, const Shape& shape, bool transposed) {
    return transposed ? MatrixView{data, 1, shape.back()} : MatrixView{data, shape.back(), 1};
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
    const Pair size{request.output().rbegin()[1], request.output().back()};
    const int64_t matrices = elementCount(request.output()) / (size[0] * size[1]);
    const int64_t depth = request.input(0).rbegin()[op.transposeLeft ? 1 : 0];
    const Pair tiles{divideUp(size[0], routine.tileRows), divideUp(size[1], routine.tileColumns)};
    const int64_t additions = matrices * size[0] * roundUp(size[1], routine.tileColumns) * depth / 3;
    const int threads = request.partsFor(additions, matrices * tiles[0] * tiles[1]);
    const Pair grid = chooseGrid(static_cast<int>(divideUp(threads, matrices)), size, tiles);
    const int64_t blocks = matrices * grid[0] * grid[1];
    const auto parts = static_cast<int>(std::min<int64_t>(threads, blocks));

    const auto run = [=, &kernel = request.kernel](const KernelMemory& memory) {
        const auto edge = [&](int axis, int64_t block) {
            const int64_t tile = axis == 0 ? routine.tileRows : routine.tileColumns;
            return std::min(size[axis], tiles[axis] * block / grid[axis] * tile);
        };
        inParallel(parts, blocks, [&](int part, int64_t begin, int64_t end) {
            for (int64_t block = begin; block < end; ++block) {
                const int64_t matrix = block / (grid[0] * grid[1]);
                const Pair cell{block / grid[1] % grid[0], block % grid[1]};
                const int64_t row = edge(0, cell[0]);
                const int64_t column = edge(1, cell[1]);
                const MatrixView left = viewOf(memory.input<float>(0) + matrix * size[0] * depth,
                                               kernel.inputs[0].shape, op.transposeLeft);
                const MatrixView right = viewOf(memory.input<float>(1) + matrix * depth * size[1],
                                                kernel.inputs[1].shape, op.transposeRight);
                float* out = memory.output<float>() + (matrix * size[0] + row) * size[1] + column;
                routine.run({left.from(row, 0), right.from(0, column), out, size[1],
                             edge(0, cell[0] + 1) - row, edge(1, cell[1] + 1) - column, depth},
                            reinterpret_cast<float*>(memory.workspace) + part * routine.workspaceFloats);
            }
        });
    };
    return {run, parts * routine.workspaceFloats * sizeof(float)};
}

}  // namespace espalier::cpu
